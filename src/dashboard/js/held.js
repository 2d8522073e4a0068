// The requests that a route holds until someone allows or refuses them.

/** @import { HeldRequest } from './types.d.ts' */
import { find, fromTemplate, keyedList, setText } from './dom.js';
import { busyWith } from './prompts.js';

/** @param {(parameters: {id: number, abort: boolean}) => Promise<unknown>} resolve */
export function heldRequests(resolve) {
  return keyedList(find('#held'), {
    refuge: find('#session-name'),
    key: (/** @type {HeldRequest} */ { id, url }) => `${id} ${url}`,
    create({ id, method, url }) {
      const row = fromTemplate('held-request');
      setText(find('.message', row), `${method} ${url}`);
      for (const button of row.querySelectorAll('button')) {
        button.ariaLabel = `${button.textContent} request ${id}`;
        button.onclick = () => busyWith(button, () => resolve({ id, abort: button.matches('.danger') }));
      }
      return row;
    },
    update() {},
  });
}
