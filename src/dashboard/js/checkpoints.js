// The saved states.

/** @import { Checkpoint } from './types.d.ts' */
import { act, readAll, reasonOf, send } from './api.js';
import { find, fromTemplate, keyedList, setText } from './dom.js';
import { ask, confirmThen, notify } from './prompts.js';
import { repeat } from './repeat.js';
import { askToStart } from './sessions.js';
import { ago, explain, shortUrl } from './words.js';

const PAUSE_MS = 3000;
const empty = find('#no-checkpoints');
let refresh = () => {};

const show = keyedList(find('#checkpoints'), {
  refuge: find('#checkpoints-heading'),
  key: (/** @type {Checkpoint} */ { name }) => name,
  create({ name }) {
    const row = fromTemplate('checkpoint');
    Object.assign(find('.name', row), { textContent: name, title: name });
    const start = find('.start', row);
    start.ariaLabel = `Start a session from ${name}`;
    start.onclick = () => askToStart(name);
    Object.assign(find('.delete', row), { ariaLabel: `Delete ${name}`, onclick: () => askToDelete(name) });
    return row;
  },
  update(row, { title, url, saved_at }) {
    setText(find('.page', row), [title, shortUrl(url)].filter(Boolean).join(' · '));
    setText(find('time', row), ago(saved_at));
    find('time', row).title = new Date(saved_at).toLocaleString();
  },
});

/** @param {AbortSignal} signal */
export function watchCheckpoints(signal) {
  refresh = repeat(signal, PAUSE_MS, async () => {
    try {
      const checkpoints = await readAll('api/states', 'states', signal);
      show(checkpoints);
      setText(empty, 'None yet. Save one from a session, and start others from it already signed in.');
      empty.hidden = checkpoints.length > 0;
    } catch (error) {
      if (['', 'UNREACHABLE', 'UNAUTHENTICATED'].includes(reasonOf(error))) throw error;
      Object.assign(empty, { textContent: explain(error), hidden: false });
    }
  });
}

/** @param {string} id */
export function askToSave(id) {
  ask('#save-dialog', async (field, signal) => {
    await act(id, 'save_state', { snapshot_name: field('name') }, signal);
    notify(`Saved the checkpoint “${field('name')}”.`);
  });
}

/** @param {string} name */
function askToDelete(name) {
  const words = { title: `Delete “${name}”?`, text: 'Sessions that started from it are not affected.', verb: 'Delete' };
  confirmThen(words, async () => {
    await send('DELETE', `api/states?snapshot_name=${encodeURIComponent(name)}`);
    refresh();
  });
}
