// A session's downloads, which the person can fetch.

/** @import { Download } from './types.d.ts' */
import { request, sessionPath } from './api.js';
import { find, fromTemplate, keyedList, setText } from './dom.js';
import { busyWith } from './prompts.js';

/** The browser needs the file's URL until it has begun to save it. */
const SAVING_MS = 60_000;

/** A link could not send the token, so the file is fetched first. @param {string} session @param {Download} download */
export async function save(session, { id, name }) {
  const response = await request(sessionPath(session, `downloads/${encodeURIComponent(id)}`), {});
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), SAVING_MS);
}

/** @param {() => string} session */
export function downloadList(session) {
  return keyedList(find('#downloads'), {
    refuge: find('#session-name'),
    key: (/** @type {Download} */ { id }) => id,
    create(download) {
      const item = fromTemplate('download');
      const button = find('button', item);
      button.title = download.name;
      button.onclick = () => busyWith(button, () => save(session(), download));
      return item;
    },
    update(item, { name, state }) {
      setText(find('span', item), state === 'completed' ? name : `${name} (${state.replace('_', ' ')})`);
      find('button', item, HTMLButtonElement).disabled = state === 'failed';
    },
  });
}
