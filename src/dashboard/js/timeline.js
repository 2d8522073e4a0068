// A session's events, one row each. An action's end fills in the row of its start.

/** @import { Receipt, SessionEvent } from './types.d.ts' */
import { sessionPath, stream } from './api.js';
import { find, fromTemplate, setText } from './dom.js';
import { repeat } from './repeat.js';
import { duration, timeOfDay } from './words.js';

const MOST_ROWS = 500;
const RECONNECT_MS = 1000;

/** Each type's label, icon and the filters that show it. @type {Record<string, [string, string, string]>} */
const KINDS = {
  action_started: ['', 'dots', 'actions'],
  action_finished: ['', 'check', 'actions'],
  action_failed: ['', 'cross', 'actions errors'],
  subtitle: ['narration', 'speech', 'narration'],
  navigation: ['page', 'right', ''],
  dialog: ['dialog', 'speech', ''],
  console_error: ['console error', 'warning', 'errors'],
  download: ['download', 'down', ''],
  request_held: ['held request', 'dots', ''],
  recovery: ['recovery', 'reload', 'errors'],
  control: ['control', 'person', ''],
  devtools: ['DevTools', 'dots', ''],
  gap: ['gap', 'dots', 'actions errors narration'],
};

const scroller = find('#event-scroller');
const list = find('#events');
const latest = find('#latest');
const dropped = find('#events-dropped');

/** The rows of the actions that have not ended. @type {Map<number, HTMLElement>} */
const running = new Map();
let lastSequence = 0;
/** New rows are scrolled to, unless the person has scrolled up or opened a row to read. */
let follows = true;
let lastScrollTop = 0;

const isAtEnd = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 8;

scroller.onscroll = () => {
  follows = isAtEnd() || (follows && scroller.scrollTop >= lastScrollTop);
  lastScrollTop = scroller.scrollTop;
  if (follows && document.activeElement === latest) scroller.focus();
  latest.hidden = follows;
};
list.addEventListener('toggle', event => event.newState === 'open' && (follows = false), { capture: true });
latest.onclick = () => (scroller.scrollTop = scroller.scrollHeight);
find('#filters').onchange = () => {
  scroller.dataset.filter = find('#filters :checked', document, HTMLInputElement).value;
  scroller.scrollTop = scroller.scrollHeight;
};
new ResizeObserver(keepUp).observe(scroller);

function keepUp() {
  if (follows) scroller.scrollTop = scroller.scrollHeight;
  else if (!isAtEnd()) latest.hidden = false;
}

export function clearTimeline() {
  list.replaceChildren();
  running.clear();
  [lastSequence, follows, latest.hidden, dropped.hidden] = [0, true, true, true];
}

/** @param {string} id @param {AbortSignal} signal @param {(event: SessionEvent) => void} listener */
export function watchEvents(id, signal, listener) {
  repeat(signal, RECONNECT_MS, async () => {
    for await (const events of stream(sessionPath(id, `events?after_sequence=${lastSequence}`), signal)) {
      signal.throwIfAborted();
      for (const event of events) {
        add(event);
        listener(event);
      }
      trim();
      keepUp();
    }
  });
}

/** @param {SessionEvent} event */
function add(event) {
  lastSequence = event.sequence;
  // A caption has its own row, which says all that its action would.
  if (event.type === 'subtitle' ? !event.text : event.action_name === 'subtitle' && event.type !== 'action_failed')
    return;
  const started = running.get(event.started_sequence);
  running.delete(event.started_sequence);
  const row = started ?? list.appendChild(fromTemplate('event'));
  if (event.type === 'action_started') running.set(event.sequence, row);
  const [label, icon, filters] = KINDS[event.type] ?? [event.type, 'dots', ''];
  Object.assign(row.dataset, { type: event.type, filters });
  row.classList.toggle('step', event.parent_sequence > 0);
  find('use', row, SVGUseElement).setAttribute('href', `#i-${icon}`);
  const hasFailed = event.type === 'action_failed';
  setText(find('.kind', row), label || `${event.action_name}${hasFailed ? ' failed' : ''}`);
  setText(find('.duration', row), hasFailed || event.type === 'action_finished' ? duration(event.duration_ms) : '');
  if (!started && event.time) setText(find('time', row), timeOfDay(event.time));
  const text = find('.text', row);
  const asked = started && text.textContent !== event.text ? text.textContent : '';
  setText(text, event.text === event.action_name ? '' : event.text);
  showFacts(find('dl', row), [
    ['Asked', asked],
    ['Reason', event.failure_reason],
    ['URL', event.url],
    ...(event.receipt ? receiptFacts(event.receipt) : []),
    ['Tab', event.tab_id],
    ['Correlation id', event.correlation_id],
    ['Event', event.sequence],
  ]);
}

/** @typedef {[string, string | number | null | undefined]} Fact */

/** @param {Receipt} receipt @returns {Fact[]} */
function receiptFacts({ element, failed_requests, ...receipt }) {
  return [
    ['Element', element && `${element.role || element.tag} ${element.name && `“${element.name}”`}`],
    ['Matches', receipt.matched],
    ['Title', receipt.title],
    ['URL', receipt.url],
    ['HTTP status', receipt.navigation?.http_status],
    ['DOM changes', receipt.dom_changes],
    ['Console errors', receipt.console_errors.join('\n')],
    [
      'Failed requests',
      failed_requests.map(one => `${one.method} ${one.url} (${one.http_status || one.failure})`).join('\n'),
    ],
    ['Notes', receipt.notes.join('\n')],
  ];
}

/** @param {HTMLElement} table @param {Fact[]} facts */
function showFacts(table, facts) {
  /** @param {string} tag @param {unknown} text */
  const cell = (tag, text) => Object.assign(document.createElement(tag), { textContent: String(text) });
  table.replaceChildren(...facts.flatMap(([name, value]) => (value ? [cell('dt', name), cell('dd', value)] : [])));
}

function trim() {
  const surplus = [...list.children].slice(0, -MOST_ROWS);
  if (!surplus.length) return;
  if (surplus.some(row => row.contains(document.activeElement))) scroller.focus();
  for (const row of surplus) row.remove();
  for (const [sequence, row] of running) if (!row.isConnected) running.delete(sequence);
  Object.assign(dropped, { textContent: `Only the last ${MOST_ROWS} rows are kept.`, hidden: false });
}
