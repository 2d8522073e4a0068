// Tells the daemon what alerts, status regions and toasts say during an action. They may be gone by its end.
import { forgetAnswers } from '../dom/memo.js';
import { signal } from '../dom/signal.js';
import { collapse, shorten } from '../dom/strings.js';
import { keptSearch } from '../dom/structure.js';
import { closest, shadowOf } from '../dom/tree.js';
import { isBlock } from '../visible/prose.js';
import { walk } from '../visible/walk.js';
import { isRestless } from './restless.js';

const LIVE = '[role=alert], [role=status], [aria-live=polite], [aria-live=assertive]';
/** Some toasts have no role. They count if they float. */
const TOAST = '[class*=toast i], [class*=snackbar i], [class*=notif i], [class*=message i]';
const MAX_LENGTH = 300;
/** A region with more text than this is a part of the page, and no message. */
const MAX_REGION_LENGTH = 3000;
const MAX_INSPECTED = 50;
const POLL_MS = 60;
/** How long after a change a message may take to slide or fade into view. */
const ENTRANCE_MS = 600;

const searchLive = keptSearch();
let isListening = false;
/** The lines that each region showed when it was last read. @type {Map<Element, string[]>} */
let shown = new Map();
/** @type {Set<Element>} */
const toasts = new Set();
let [changedAt, poll, frame] = [0, 0, 0];

const observer = new MutationObserver(mutations => {
  noteMutations(mutations);
  // The timer may come after a frame and after the task that takes the message away again.
  if (!poll) [poll, frame] = [setTimeout(keepReading), requestAnimationFrame(keepReading)];
});

/** @param {MutationRecord[]} mutations */
function noteMutations(mutations) {
  if (mutations.length) changedAt = performance.now();
  const added = mutations.slice(0, MAX_INSPECTED).flatMap(mutation => [...mutation.addedNodes].slice(0, 3));
  for (const element of added.filter(node => node instanceof Element)) {
    const toast = element.matches(TOAST) ? element : element.querySelector(TOAST);
    const floats = toast && closest(toast, outer => getComputedStyle(outer).position === 'fixed');
    if (floats && !toast.closest('dialog, [role=dialog]') && toasts.size < MAX_INSPECTED) toasts.add(toast);
  }
}

/** @param {Element} region */
function linesOf(region) {
  const lines = [''];
  walk(region, 'seen', {
    text: text => void (lines[lines.length - 1] += text),
    element({ element, sight }) {
      if (element.matches('button, [role=button], [role=listbox], [role=menu]') || isRestless(element)) return false;
      if (!isBlock(sight.display)) return true;
      lines.push('');
      return () => void lines.push('');
    },
  });
  return lines.map(collapse).filter(line => /[\p{L}\p{N}]/u.test(line));
}

function readRegions() {
  const all = [...searchLive(LIVE), ...toasts].filter(region => {
    const { length } = region.textContent.trim();
    return (
      region.isConnected && length < MAX_REGION_LENGTH && (length || shadowOf(region) || region.querySelector('slot'))
    );
  });
  const regions = new Set(all.slice(-MAX_INSPECTED));
  const outermost = [...regions].filter(region => !closest(region, outer => outer !== region && regions.has(outer)));
  return new Map(outermost.map(region => [region, linesOf(region)]));
}

function tellNews() {
  const before = shown;
  forgetAnswers();
  shown = readRegions();
  for (const [region, lines] of shown) {
    const old = [...(before.get(region) ?? [])];
    const text = lines.filter(line => !old.includes(line) || !old.splice(old.indexOf(line), 1)).join(' ');
    if (text && (text.length <= MAX_LENGTH || region.matches('[role=alert]')))
      signal({ kind: 'message', text: shorten(text, MAX_LENGTH) });
  }
}

function cancelReading() {
  clearTimeout(poll);
  cancelAnimationFrame(frame);
}

function keepReading() {
  cancelReading();
  tellNews();
  poll = performance.now() - changedAt < ENTRANCE_MS ? setTimeout(keepReading, POLL_MS) : 0;
}

/** @param {ShadowRoot[]} shadowRoots */
export function listenForMessages(shadowRoots) {
  if (isListening) return;
  [isListening, changedAt] = [true, 0];
  shown = readRegions();
  for (const root of [document, ...shadowRoots])
    observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
}

/** @param {boolean} goOn */
export function flushMessages(goOn) {
  noteMutations(observer.takeRecords());
  if (isListening && changedAt) tellNews();
  if (goOn) return;
  cancelReading();
  observer.disconnect();
  toasts.clear();
  [isListening, shown, poll] = [false, new Map(), 0];
}
