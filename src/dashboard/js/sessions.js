// What both views do with a session.

/** @import { Session } from './types.d.ts' */
import { act, reasonOf, send } from './api.js';
import { find, fromTemplate, keyedList, setText } from './dom.js';
import { busyWith, confirmThen } from './prompts.js';

/** @param {string} id */
export const linkTo = id => `#/sessions/${id}`;

/** Makes a session, prepares it and shows it. One that cannot be prepared is closed again.
 * @param {object} settings @param {(id: string) => Promise<unknown>} prepare */
export async function startSession(settings, prepare) {
  const { id } = await send('POST', 'api/sessions', settings);
  try {
    await prepare(id);
  } catch (error) {
    await closeSession(id);
    throw error;
  }
  location.hash = linkTo(id);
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
export function showStatus(badge, { status, control }) {
  const isPaused = control === 'human' && status !== 'suspended';
  badge.dataset.status = isPaused ? 'human' : status;
  setText(badge, isPaused ? 'agent paused' : status);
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
