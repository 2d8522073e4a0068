// What the page asks of the person in control: a dialog, files, a login, an option or a date.

/** @import { Prompt } from './types.d.ts' */
import { send, sessionPath } from './api.js';
import { find, setText } from './dom.js';
import { busyWith } from './prompts.js';
import { focusPage, inputSent } from './takeover.js';
import { explain } from './words.js';

const MOST_FILE_BYTES = 45 * 2 ** 20;
const LISTED_OPTIONS = 10;
const form = find('#page-prompt', document, HTMLFormElement);
const problem = find('.error', form);
const confirm = find('.primary', form);
const options = find('select', form, HTMLSelectElement);
/** @param {string} name */
const field = name => find(`[name=${name}]`, form, HTMLInputElement);

/** For each type of prompt, its heading, its fields and the type of its answer. Any other is a picker.
 * @type {Record<string, [string, string[], string]>} */
const KINDS = {
  alert: ['The page says', [], 'dialog'],
  confirm: ['The page asks', [], 'dialog'],
  prompt: ['The page asks', ['text'], 'dialog'],
  beforeunload: ['Leave the page? Its changes may be lost.', [], 'dialog'],
  files: ['The page asks for a file', ['files'], 'files'],
  login: ['This site asks you to sign in', ['username', 'password'], 'login'],
  select: ['Choose an option', ['option'], 'pick'],
};

/** @type {{session: string, prompt: Prompt, afterwards: () => void} | null} */
let shown = null;
/** A poll that began before an answer still has its prompt. */
let answered = '';

/** @param {Prompt} prompt */
const kindOf = ({ type }) => KINDS[type] ?? ['Pick a value, or type it into the page', ['text'], 'pick'];

/** @param {string} session @param {Prompt | undefined} prompt @param {() => void} afterwards */
export function showPrompt(session, prompt, afterwards) {
  if (prompt && shown?.session === session && shown.prompt.id === prompt.id) return;
  if (form.contains(document.activeElement)) focusPage();
  shown = prompt && answered !== `${session} ${prompt.id}` ? { session, prompt, afterwards } : null;
  form.hidden = !shown;
  form.reset();
  if (!shown || !prompt) return;
  const [heading, fields, answer] = kindOf(prompt);
  form.dataset.answer = answer;
  setText(find('h2', form), heading);
  setText(find('.question', form), prompt.text);
  setText(problem, '');
  for (const label of form.querySelectorAll('label'))
    label.hidden = !fields.includes(label.control?.getAttribute('name') ?? '');
  Object.assign(field('text'), {
    type: answer === 'pick' && prompt.type !== 'select' ? prompt.type : 'text',
    value: prompt.value,
  });
  field('files').multiple = prompt.multiple;
  find('[type=button]', form).hidden = prompt.type === 'alert';
  listOptions(prompt);
  // The keys stay with the page, where they choose an option or type a date as they always do.
  if (answer !== 'pick') (fields.length ? field(fields[0]) : confirm).focus();
}

/** @param {Prompt} prompt */
function listOptions(prompt) {
  options.replaceChildren();
  for (const [index, { label, group, disabled }] of prompt.options.entries()) {
    if (group && group !== prompt.options[index - 1]?.group)
      options.append(Object.assign(document.createElement('optgroup'), { label: group }));
    const option = Object.assign(new Option(label, `${index}`), { disabled });
    ((group && options.lastElementChild) || options).append(option);
  }
  Object.assign(options, { size: Math.max(2, Math.min(prompt.options.length, LISTED_OPTIONS)), value: prompt.value });
}

/** @param {File} file @returns {Promise<object>} */
function encoded(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () =>
      resolve({ name: file.name, mime_type: file.type, data: `${reader.result}`.split(',').at(-1) });
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

/** @param {Prompt} prompt */
async function answerTo(prompt) {
  const [, fields, type] = kindOf(prompt);
  if (type === 'login') return { type, username: field('username').value, password: field('password').value };
  if (type !== 'files')
    return { type, text: fields.length ? (fields[0] === 'option' ? options : field('text')).value : undefined };
  const files = [...(field('files').files ?? [])];
  if (!files.length) throw new Error('Choose a file first.');
  if (files.reduce((bytes, file) => bytes + file.size, 0) > MOST_FILE_BYTES)
    throw new Error(`The files may have ${MOST_FILE_BYTES / 2 ** 20} MiB together.`);
  return { type, files: await Promise.all(files.map(encoded)) };
}

/** @param {(prompt: Prompt) => Promise<object>} makeAnswer */
function answer(makeAnswer) {
  if (!shown) return;
  const { session, prompt, afterwards } = shown;
  const sending = async () => {
    const event = { ...(await makeAnswer(prompt)), prompt_id: prompt.id };
    await inputSent();
    await send('POST', sessionPath(session, 'input'), { events: [event] });
    answered = `${session} ${prompt.id}`;
    if (shown?.prompt === prompt) showPrompt(session, undefined, afterwards);
    afterwards();
  };
  busyWith(confirm, sending, error => setText(problem, explain(error)));
}

const dismiss = () => answer(async () => ({ type: 'dismiss' }));

form.onsubmit = event => {
  event.preventDefault();
  answer(answerTo);
};
form.onkeydown = event => {
  if (event.key === 'Escape') dismiss();
  if (event.key === 'Enter' && event.target === options) form.requestSubmit();
};
find('[type=button]', form).onclick = dismiss;
options.onclick = ({ target }) => target instanceof HTMLOptionElement && !target.disabled && form.requestSubmit();
