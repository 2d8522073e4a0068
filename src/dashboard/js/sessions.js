// What both views do with a session.

/** @import { Session } from './types.d.ts' */
import { act, reasonOf, send } from './api.js';
import { find, fromTemplate, keyedList, setText } from './dom.js';
import { ask, busyWith, confirmThen } from './prompts.js';

/** @param {string} id */
export const linkTo = id => `#/sessions/${id}`;

/** Asks for a new session's id and page, makes it and shows it. One that fails or is cancelled is closed again.
 * @param {string} [checkpoint] */
export function askToStart(checkpoint) {
  setText(find('#new-session-title'), checkpoint ? `New session from “${checkpoint}”` : 'New session');
  find('#new-session-url').hidden = Boolean(checkpoint);
  ask('#new-session-dialog', async (field, signal) => {
    // This call is not aborted, since only its answer tells which session to close.
    const { id } = await send('POST', 'api/sessions', { session_id: field('id') });
    try {
      if (checkpoint) await act(id, 'load_state', { snapshot_name: checkpoint, include_url: true }, signal);
      else if (field('url')) await act(id, 'navigate', { url: field('url'), wait_until: 'commit' }, signal);
      signal.throwIfAborted();
    } catch (error) {
      await closeSession(id);
      throw error;
    }
    location.hash = linkTo(id);
  });
}

/** @param {string} id */
async function closeSession(id) {
  try {
    await send('DELETE', `api/sessions/${id}`);
  } catch (error) {
    if (reasonOf(error) !== 'SESSION_NOT_FOUND') throw error;
  }
}

/** @param {string} id @param {() => void} afterwards */
export function askToClose(id, afterwards) {
  const text = 'Its tabs, cookies and storage are discarded, and its running calls fail.';
  confirmThen({ title: `Close ${id}?`, text, verb: 'Close' }, () => closeSession(id).then(afterwards));
}

/** @param {HTMLElement} badge @param {Pick<Session, 'status'> & Partial<Session>} session */
export function showStatus(badge, { status, control, last_failure }) {
  const isPaused = control === 'human' && status !== 'suspended';
  const hasFailed = last_failure && status === 'ready';
  badge.dataset.status = isPaused ? 'human' : hasFailed ? 'failed' : status;
  setText(badge, isPaused ? 'agent paused' : hasFailed ? 'action failed' : status);
}

/** A banner for each session that a person controls.
 * @param {HTMLElement} container @param {HTMLElement} refuge @param {() => void} afterHandBack
 * @returns {(sessions: Session[]) => void} */
export function handoffBanners(container, refuge, afterHandBack) {
  const show = keyedList(container, {
    refuge,
    key: (/** @type {Session} */ { id }) => id,
    create({ id }) {
      const banner = fromTemplate('handoff');
      Object.assign(find('a', banner), { href: linkTo(id), ariaLabel: `Open ${id}` });
      const button = find('button', banner);
      button.ariaLabel = `Hand back ${id}`;
      button.onclick = () =>
        busyWith(button, () => act(id, 'update_session', { control: 'agent' }).then(afterHandBack));
      return banner;
    },
    update(banner, { id, handoff_message }) {
      setText(find('.who', banner), handoff_message ? `The agent of ${id} asks for you` : `A person controls ${id}`);
      setText(find('.message', banner), handoff_message || 'The agent cannot change the page until you hand back.');
    },
  });
  return sessions => show(sessions.filter(({ control }) => control === 'human'));
}
