// A session's events, one row each. An action's end fills in the row of its start.

/** @import { Receipt, SessionEvent } from './types.d.ts' */
import { find, fromTemplate, setText } from './dom.js';
import { duration, timeOfDay } from './words.js';

/** It keeps so many errors, and so many other rows. */
const MOST_ROWS = 500;

/** Each type's label, icon and the filters that show it. @type {Record<string, [string, string, string]>} */
const KINDS = {
  action_started: ['', 'dots', 'actions'],
  action_finished: ['', 'check', 'actions'],
  action_failed: ['', 'cross', 'actions errors'],
  action_troubled: ['', 'warning', 'actions errors'],
  action_unknown: ['', 'warning', 'actions errors'],
  navigation_failed: ['page', 'warning', 'errors'],
  subtitle: ['narration', 'speech', 'narration'],
  navigation: ['page', 'right', ''],
  dialog: ['dialog', 'speech', ''],
  console_error: ['console error', 'warning', 'errors'],
  download: ['download', 'down', ''],
  request_held: ['held request', 'dots', ''],
  recovery: ['recovery', 'reload', 'errors'],
  control: ['control', 'person', ''],
  devtools: ['DevTools', 'dots', ''],
  prompt: ['question', 'speech', ''],
  gap: ['gap', 'dots', 'actions errors narration'],
};

const scroller = find('#event-scroller');
const list = find('#events');
const latest = find('#latest');
const dropped = find('#events-dropped');

/** The rows of the actions that have not ended. @type {Map<number, HTMLElement>} */
const running = new Map();
export let lastSequence = 0;
let isTidying = false;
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
find('#filters').onchange = () => setFilter(find('#filters :checked', document, HTMLInputElement).value);
new ResizeObserver(keepUp).observe(scroller);

/** @param {string} filter */
function setFilter(filter) {
  find(`#filters [value=${filter}]`, document, HTMLInputElement).checked = true;
  scroller.dataset.filter = filter;
  scroller.scrollTop = scroller.scrollHeight;
}

function keepUp() {
  if (follows) scroller.scrollTop = scroller.scrollHeight;
  else if (!isAtEnd()) latest.hidden = false;
}

export function clearTimeline() {
  list.replaceChildren();
  running.clear();
  setFilter('all');
  [lastSequence, follows, latest.hidden, dropped.hidden] = [0, true, true, true];
}

/** @param {SessionEvent} event */
export function addEvent(event) {
  if (event.type === 'gap') cutOffRunning();
  add(event);
  if (isTidying) return;
  isTidying = true;
  requestAnimationFrame(() => {
    isTidying = false;
    trim();
    keepUp();
  });
}

/** For when the ends of the running actions will never be told. */
export function cutOffRunning() {
  for (const row of running.values()) {
    setLook(row, 'action_unknown');
    setText(find('.duration', row), 'its end is not known');
  }
  running.clear();
}

/** An action can succeed although the page that it led to has failed. @param {SessionEvent} event */
function lookOf({ type, receipt, failure_reason }) {
  if (type === 'navigation' && failure_reason) return 'navigation_failed';
  const hasNoPage = (receipt?.navigation?.http_status ?? 0) >= 400 || receipt?.summary.includes(' did not load: ');
  return type === 'action_finished' && hasNoPage ? 'action_troubled' : type;
}

/** Returns its label. @param {HTMLElement} row @param {string} type */
function setLook(row, type) {
  const [label, icon, filters] = KINDS[type] ?? [type, 'dots', ''];
  Object.assign(row.dataset, { type, filters });
  find('use', row, SVGUseElement).setAttribute('href', `#i-${icon}`);
  return label;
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
  const label = setLook(row, lookOf(event));
  row.classList.toggle('step', event.parent_sequence > 0);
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
  if (list.childElementCount <= MOST_ROWS) return;
  const rows = Map.groupBy(list.children, row => row.matches('[data-filters~=errors]'));
  const surplus = [...rows.values()].flatMap(alike => alike.slice(0, -MOST_ROWS));
  if (!surplus.length) return;
  if (surplus.some(row => row.contains(document.activeElement))) scroller.focus();
  for (const row of surplus) row.remove();
  for (const [sequence, row] of running) if (!row.isConnected) running.delete(sequence);
  Object.assign(dropped, {
    textContent: `Only the last ${MOST_ROWS} errors and ${MOST_ROWS} other rows are kept.`,
    hidden: false,
  });
}
