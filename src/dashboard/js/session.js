// One session: its switches, its tabs and address, the live view and the timeline.

/** @import { Session, Tab } from './types.d.ts' */
import { act, read, reasonOf, send, sessionPath } from './api.js';
import { askToSave } from './checkpoints.js';
import { find, keyedList, setText } from './dom.js';
import { busyWith, complain } from './prompts.js';
import { repeat } from './repeat.js';
import { clearScreen, setCurtain, watchScreen } from './screen.js';
import { askToClose, handoffBanners, showStatus } from './sessions.js';
import { drive, inputSent } from './takeover.js';
import { clearTimeline, watchEvents } from './timeline.js';
import { explain, shortUrl } from './words.js';

const PAUSE_MS = 1000;
const heading = find('#session-name');
const control = find('#control');
const toasts = find('#toasts');
const tools = find('#session-tools');
const addressBar = find('#address-bar');
const address = find('#address', document, HTMLInputElement);

let id = '';
/** The session as last seen; null before that and after its end. @type {Session | null} */
let session = null;
/** Tells this session from a later one with its id. In milliseconds, which is all that outlasts a restart. */
let createdAt = 0;
/** Counts our own changes, so that a poll that began before one does not undo it. */
let changes = 0;
let addressIsEdited = false;
let refresh = () => {};

const showHandoff = handoffBanners(find('#session-handoff'), control, () => refresh());

const showTabs = keyedList(find('#tabs'), {
  refuge: address,
  key: (/** @type {Tab} */ { tab_id }) => String(tab_id),
  create: ({ tab_id }) =>
    Object.assign(document.createElement('button'), { onclick: () => browse('switch_tab', { tab_id }) }),
  update(button, { title, url, active }) {
    setText(button, title || shortUrl(url) || 'New tab');
    Object.assign(button, { title: shortUrl(url), ariaCurrent: String(active), ariaDisabled: String(!isDriving()) });
  },
});

control.onclick = () => update(control, { control: isDriving() ? 'agent' : 'human' });
toasts.onclick = () => update(toasts, { toasts: toasts.ariaChecked !== 'true' });
find('#save-checkpoint').onclick = () => askToSave(id);
find('#close-session').onclick = () => askToClose(id, () => (location.hash = '#/'));
for (const button of addressBar.querySelectorAll('button')) button.onclick = () => browse(button.dataset.action ?? '');
address.oninput = () => (addressIsEdited = true);
address.onblur = () => (addressIsEdited = false);
addressBar.onsubmit = event => {
  event.preventDefault();
  addressIsEdited = false;
  browse('navigate', { url: address.value.trim() });
};

/** @param {string} wanted @param {AbortSignal} signal */
export function watchSession(wanted, signal) {
  if (wanted !== id) reset(wanted);
  /** Aborts the streams; null while there is no session to stream. @type {AbortController | null} */
  let streams = null;
  const stopStreams = () => {
    streams?.abort();
    streams = null;
  };
  signal.addEventListener('abort', () => drive(null));
  refresh = repeat(signal, PAUSE_MS, async () => {
    const changesBefore = changes;
    try {
      const path = `api/sessions/${encodeURIComponent(id)}`;
      const [described, { tabs }] = await Promise.all([read(path, signal), read(`${path}/tabs`, signal)]);
      if (createdAt && createdAt !== Date.parse(described.created_at)) {
        stopStreams();
        reset(id);
      }
      createdAt = Date.parse(described.created_at);
      if (changes === changesBefore) show(described);
      showTabs(tabs);
    } catch (error) {
      if (!['SESSION_NOT_FOUND', 'INVALID_ARGUMENT'].includes(reasonOf(error))) throw error;
      stopStreams();
      return showEnd(createdAt ? 'This session has ended.' : explain(error));
    }
    if (streams) return;
    streams = new AbortController();
    const either = AbortSignal.any([signal, streams.signal]);
    watchScreen(id, either);
    watchEvents(id, either, ({ type }) => ['navigation', 'control', 'recovery'].includes(type) && refresh());
  });
}

const isDriving = () => session?.control === 'human';

/** @param {string} wanted */
function reset(wanted) {
  [id, createdAt, address.value] = [wanted, 0, ''];
  setText(heading, id);
  show(null);
  showTabs([]);
  clearScreen();
  clearTimeline();
}

/** @param {Session | null} described */
function show(described) {
  session = described;
  document.title = `${session?.handoff_message ? '(1) ' : ''}${id} · browserd`;
  if (!session && tools.contains(document.activeElement)) heading.focus();
  tools.hidden = !session;
  showStatus(find('#session-status'), session ?? { status: '' });
  showHandoff(session ? [session] : []);
  control.ariaChecked = String(isDriving());
  // Unless it is told otherwise, a session shows toasts while it is watched, as it is now.
  toasts.ariaChecked = String(session?.toasts ?? true);
  find('#browser').dataset.control = session?.control ?? '';
  address.readOnly = !isDriving();
  for (const button of addressBar.querySelectorAll('button')) button.disabled = !isDriving();
  if (session && !addressIsEdited && address.value !== session.url) address.value = session.url;
  setCurtain(session?.status === 'suspended' ? 'Bringing the session back…' : '');
  drive(isDriving() ? id : null);
}

/** @param {string} text */
function showEnd(text) {
  if (session) show(null);
  showStatus(find('#session-status'), { status: createdAt ? 'ended' : 'not found' });
  setCurtain(text);
}

/** @param {HTMLElement} button @param {object} settings */
function update(button, settings) {
  busyWith(button, async () => {
    const updated = id;
    await inputSent();
    const reply = await act(updated, 'update_session', settings);
    changes += 1;
    if (updated === id) show(reply.session);
    refresh();
  });
}

/** The browser's own buttons, for the person in control. @param {string} action @param {object} [parameters] */
function browse(action, parameters) {
  if (isDriving()) send('POST', sessionPath(id, 'browse'), { action, ...parameters }).then(() => refresh(), complain);
}
