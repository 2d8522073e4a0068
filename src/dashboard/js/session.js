// One session: its switches, its tabs and address, the live view and the timeline.

/** @import { Ending, PageOverview, Session } from './types.d.ts' */
import { act, read, reasonOf, send, sessionPath } from './api.js';
import { askToSave } from './checkpoints.js';
import { find, setText } from './dom.js';
import { downloadList, save } from './downloads.js';
import { heldRequests } from './held.js';
import { watchLive } from './live.js';
import { showPrompt } from './page_prompt.js';
import { busyWith, complain } from './prompts.js';
import { repeat } from './repeat.js';
import { clearScreen, setCurtain } from './screen.js';
import { askToClose, handoffBanners, showStatus } from './sessions.js';
import { tabStrip } from './tabs.js';
import { drive, inputSent } from './takeover.js';
import { addEvent, clearTimeline, cutOffRunning, lastSequence } from './timeline.js';
import { ago } from './words.js';

/** These change what is shown around the picture. */
const NEWS = ['navigation', 'control', 'recovery', 'prompt', 'dialog', 'download', 'request_held'];
/** @type {PageOverview} */
const NO_PAGE = { tabs: [], failure: '', held_requests: [], downloads: [] };
const PAUSE_MS = 1000;
const heading = find('#session-name');
const control = find('#control');
const toasts = find('#toasts');
const trace = find('#trace');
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
let page = NO_PAGE;

const isDriving = () => session?.control === 'human';

const showHandoff = handoffBanners(find('#session-handoff'), heading, () => refresh());
const showTabs = tabStrip(browse, isDriving);
const showHeld = heldRequests(parameters => act(id, 'resolve_request', parameters).then(() => refresh()));
const showDownloads = downloadList(() => id);

trace.onclick = () => busyWith(trace, toggleTrace);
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
    const [changesBefore, path] = [changes, `api/sessions/${encodeURIComponent(id)}`];
    try {
      const [described, overview] = await Promise.all([read(path, signal), read(`${path}/tabs`, signal)]);
      if (createdAt && createdAt !== Date.parse(described.created_at)) {
        stopStreams();
        reset(id);
      }
      createdAt = Date.parse(described.created_at);
      page = overview;
      show(changes === changesBefore ? described : session);
    } catch (error) {
      if (!['SESSION_NOT_FOUND', 'INVALID_ARGUMENT'].includes(reasonOf(error))) throw error;
      stopStreams();
      return showEnd(await read(`${path}/ending`, signal).catch(() => signal.throwIfAborted()));
    }
    if (streams) return;
    streams = new AbortController();
    watchLive(id, AbortSignal.any([signal, streams.signal]), ({ type }) => NEWS.includes(type) && refresh());
  });
}

/** @param {string} wanted */
function reset(wanted) {
  [id, createdAt, address.value, page] = [wanted, 0, '', NO_PAGE];
  Object.assign(heading, { textContent: id, title: id });
  show(null);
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
  const failure = page.failure && !session?.prompt ? `The page did not load: ${page.failure}` : '';
  setCurtain(session?.status === 'suspended' ? 'Bringing the session back…' : failure);
  setText(trace, session?.tracing ? 'Stop and save trace' : 'Start trace');
  showTabs(page.tabs);
  showHeld(page.held_requests);
  showDownloads(page.downloads);
  showPrompt(id, session?.prompt, () => refresh());
  drive(isDriving() ? id : null);
}

/** The daemon remembers only the latest sessions that have ended. @param {Ending | void} ending */
function showEnd(ending) {
  page = NO_PAGE;
  if (session) show(null);
  // The next session with this id numbers its events anew.
  if (ending) createdAt ||= -1;
  for (const event of ending?.events ?? []) if (event.sequence > lastSequence) addEvent(event);
  cutOffRunning();
  showStatus(find('#session-status'), { status: createdAt ? 'ended' : 'not found' });
  const how = ending && ` It ${ending.expired ? 'expired' : 'was closed'} ${ago(ending.ended_at)}.`;
  const failure = ending?.last_failure ? `\nIts last failure: ${ending.last_failure}` : '';
  setCurtain(
    createdAt
      ? `This session has ended.${how ?? ''}${failure}`
      : 'There is no such session. It may have ended some time ago.',
  );
}

async function toggleTrace() {
  const traced = id;
  if (session?.tracing) await save(traced, (await act(traced, 'stop_trace')).download);
  else await act(traced, 'start_trace');
  const described = await send('GET', `api/sessions/${encodeURIComponent(traced)}`);
  changes += 1;
  if (traced === id) show(described);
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
