// Dialogs and notices.

import { find, setText } from './dom.js';
import { explain } from './words.js';

const NOTICE_MS = 5000;
const notice = find('#notice');
let noticeTimer = 0;

/** @param {string} text @param {'done' | 'failed'} [tone] */
export function notify(text, tone = 'done') {
  Object.assign(notice, { textContent: text, className: tone, hidden: false });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (notice.hidden = true), tone === 'done' ? NOTICE_MS : 2 * NOTICE_MS);
}

/** @param {unknown} error */
export const complain = error => notify(explain(error), 'failed');

/** Does a control's work, one run at a time. `disabled` would drop the focus.
 * @param {HTMLElement} control @param {() => Promise<unknown>} work @param {(error: unknown) => void} [onError] */
export async function busyWith(control, work, onError = complain) {
  if (control.ariaBusy) return;
  control.ariaBusy = 'true';
  await work().catch(onError);
  control.ariaBusy = null;
}

/** Opens a dialog, which stays until `submit` succeeds or the person cancels.
 * @param {string} selector @param {(field: (name: string) => string) => Promise<unknown>} submit */
export function ask(selector, submit) {
  const dialog = find(selector, document, HTMLDialogElement);
  const form = find('form', dialog, HTMLFormElement);
  const problem = find('.error', form);
  form.reset();
  setText(problem, '');
  find('[type=button]', form).onclick = () => dialog.close();
  form.onsubmit = event => {
    event.preventDefault();
    const fields = new FormData(form);
    busyWith(
      find('.primary', form),
      () => submit(name => String(fields.get(name)).trim()).then(() => dialog.close()),
      error => (dialog.open ? setText(problem, explain(error)) : complain(error)),
    );
  };
  dialog.showModal();
}

/** @param {{title: string, text: string, verb: string}} words @param {() => Promise<unknown>} work */
export function confirmThen({ title, text, verb }, work) {
  setText(find('#confirm-title'), title);
  setText(find('#confirm-text'), text);
  setText(find('#confirm'), verb);
  ask('#confirm-dialog', work);
}
