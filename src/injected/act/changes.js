// Notices what the page does: to wake the daemon's waits, and to fill an action's receipt.
import { phrase } from '../aria/describe.js';
import { signal } from '../dom/signal.js';
import { keptSearch } from '../dom/structure.js';
import { isOverlay } from '../dom/tree.js';
import { flushMessages, listenForMessages } from '../settle/messages.js';
import { stopLearning } from '../settle/restless.js';

const REACTIONS = ['input', 'change', 'toggle', 'scroll', 'submit', 'play', 'pause', 'copy', 'drop'];
const MAX_INVALID_FIELDS = 3;

const searchFields = keptSearch();
let wakeWanted = false;
let recording = false;
let record = newRecord();
/** @type {string | null} */
let stateBefore = null;
/** @type {Element | null} */
let listeningAt = null;

const observer = new MutationObserver(mutations => {
  const changes = countChanges(mutations);
  if (!changes) return;
  record.domChanges += changes;
  if (wakeWanted) signal({ kind: 'changed' });
  wakeWanted = false;
  if (!recording) observer.disconnect();
});

/** @param {MutationRecord[]} mutations */
function countChanges(mutations) {
  if (!globalThis.browserdOverlay) return mutations.length;
  /** @param {MutationRecord} mutation */
  const isOurs = ({ addedNodes, removedNodes }) =>
    addedNodes.length + removedNodes.length === 1 && isOverlay(addedNodes[0] ?? removedNodes[0]);
  return mutations.filter(mutation => !isOurs(mutation)).length;
}

function newRecord() {
  return {
    domChanges: 0,
    reacted: false,
    dropped: false,
    deferred: false,
    downloading: false,
    invalid: /** @type {string[]} */ ([]),
  };
}

/** What a script can change without a mutation or an event. */
function silentState() {
  const fields = /** @type {HTMLInputElement[]} */ (searchFields('input, textarea, select'));
  return [scrollX, scrollY, ...fields.map(field => `${field.checked}${field.value}`)].join();
}

/** @param {ShadowRoot[]} roots */
function observe(roots) {
  for (const root of [document, ...roots]) {
    observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  }
}

/** @param {Event} event */
function noteEvent(event) {
  if (!recording) return;
  if (event.type === 'navigate') {
    record.downloading ||= 'downloadRequest' in event && event.downloadRequest !== null;
  } else if (event.type === 'click') {
    record.deferred ||= event
      .composedPath()
      .some(target => target instanceof HTMLAnchorElement && target.protocol === 'javascript:');
  } else if (event.type !== 'invalid') {
    record.reacted = true;
    record.dropped ||= event.type === 'drop';
  } else if (record.invalid.length < MAX_INVALID_FIELDS) {
    const field = /** @type {HTMLInputElement} */ (event.target);
    // Chrome's own messages may quote the value.
    const problem = field.validity.valueMissing
      ? 'is required'
      : field.type === 'password'
        ? 'is invalid'
        : `is invalid: ${field.validationMessage}`;
    record.invalid.push(`${phrase(field)} ${problem}`);
  }
}

/** The listeners stay from one action to the next. Only `document.open()` drops them, and the root with them. */
function listen() {
  if (listeningAt === document.documentElement) return;
  listeningAt = document.documentElement;
  for (const type of ['invalid', 'click', ...REACTIONS]) addEventListener(type, noteEvent, true);
  /** @type {{navigation?: EventTarget}} */ (window).navigation?.addEventListener('navigate', noteEvent);
}

/**
 * Signals the daemon once, at the next change.
 * @param {ShadowRoot[]} roots
 */
export function wakeOnChange(roots) {
  wakeWanted = true;
  observe(roots);
}

/** @param {ShadowRoot[]} roots */
export function startRecording(roots) {
  observer.takeRecords();
  record = newRecord();
  recording = true;
  observe(roots);
  listen();
  stopLearning();
  listenForMessages(roots);
}

/** For an action that will want to know if nothing at all followed. */
export function noteSilentState() {
  stateBefore = silentState();
}

/** Whether the state has changed since it was noted. */
export function silentStateChanged() {
  const changed = stateBefore !== null && stateBefore !== silentState();
  stateBefore = null;
  return changed;
}

/**
 * What has happened since the recording began or was last read.
 * @param {boolean} goOn
 */
export function readRecording(goOn) {
  record.domChanges += countChanges(observer.takeRecords());
  const read = recording ? record : newRecord();
  flushMessages(goOn || read.deferred);
  record = newRecord();
  if (!goOn && !read.deferred) {
    recording = false;
    wakeWanted = false;
    observer.disconnect();
  }
  return read;
}
