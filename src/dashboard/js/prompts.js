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

/** Opens a dialog, which stays until `submit` succeeds or the person cancels. Cancelling aborts the signal.
 * @param {string} selector @param {(field: (name: string) => string, signal: AbortSignal) => Promise<unknown>} submit */
export function ask(selector, submit) {
  const dialog = find(selector, document, HTMLDialogElement);
  const form = find('form', dialog, HTMLFormElement);
  const [problem, button] = [find('.error', form), find('.primary', form)];
  const asking = new AbortController();
  const close = () => {
    asking.abort();
    dialog.close();
  };
  form.reset();
  setText(problem, '');
  button.ariaBusy = null;
  find('[type=button]', form).onclick = dialog.oncancel = close;
  form.onsubmit = async event => {
    event.preventDefault();
    if (button.ariaBusy) return;
    const fields = new FormData(form);
    button.ariaBusy = 'true';
    try {
      await submit(name => String(fields.get(name)).trim(), asking.signal);
      if (!asking.signal.aborted) close();
    } catch (error) {
      if (asking.signal.aborted) return;
      button.ariaBusy = null;
      if (dialog.open) setText(problem, explain(error));
      else complain(error);
    }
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
