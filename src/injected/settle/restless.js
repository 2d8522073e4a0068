// Learns which elements change by themselves, as a clock does, so that their changes are not taken for an action's.
import { isOverlay, parentOf } from '../dom/tree.js';

const LEAST_TICKS = 3;
const SHORTEST_GAP_MS = 10;
/** An element that has been still for this long is calm again. */
const LONGEST_GAP_MS = 1500;
/** How long the page is watched after an action. That suffices for a clock that shows seconds. */
const LEARNING_MS = 3500;

/** @type {WeakMap<Element, {count: number, last: number, isRestless: boolean}>} */
const ticks = new WeakMap();
/** The elements that have ticked often, while it was not known whether an action made them. @type {Set<Element>} */
const suspects = new Set();
/** What a change is put down to. @type {'action' | 'unknown' | 'page' | null} */
let cause = null;
let [watchedMs, watchingSince, changedAt, ending] = [0, 0, 0, 0];

/** It runs only while the page is watched, so that nothing is forgotten between two actions. */
const clock = () => watchedMs + (cause ? performance.now() - watchingSince : 0);

/** @param {Element} element */
function tick(element) {
  const time = clock();
  let known = ticks.get(element);
  if (!known || time - known.last > LONGEST_GAP_MS)
    ticks.set(element, (known = { count: 0, last: time - SHORTEST_GAP_MS, isRestless: false }));
  if (cause === 'action') known.count = 0;
  else if (time - known.last >= SHORTEST_GAP_MS && ++known.count >= LEAST_TICKS) suspects.add(element);
  known.last = time;
  if (!known.isRestless) changedAt = performance.now();
}

/** @param {Node[]} nodes */
function noteChanges(nodes) {
  for (const element of new Set(nodes.map(node => (node instanceof Element ? node : parentOf(node)))))
    if (element && !isOverlay(element)) tick(element);
  if (cause === 'page') blameSuspects();
}

const observer = new MutationObserver(mutations => noteChanges(mutations.map(mutation => mutation.target)));

/** @param {Event} event A smooth scroll changes what is in view without a mutation. */
const noteScroll = ({ target }) => noteChanges([target instanceof Element ? target : document.documentElement]);

/** Takes the elements that have ticked often for restless ones. */
export function blameSuspects() {
  for (const element of suspects) Object.assign(ticks.get(element) ?? {}, { isRestless: true });
  suspects.clear();
}

/**
 * @param {NonNullable<typeof cause>} causeFromNow
 * @param {ShadowRoot[]} roots
 */
export function watchChanges(causeFromNow, roots = []) {
  clearTimeout(ending);
  if (!cause) watchingSince = performance.now();
  if (causeFromNow === 'action') suspects.clear();
  cause = causeFromNow;
  for (const root of [document, ...roots])
    observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  addEventListener('scroll', noteScroll, true);
  if (cause === 'page') ending = setTimeout(stopLearning, LEARNING_MS);
}

/** What follows any action may be its doing. */
export function stopLearning() {
  if (cause !== 'page') return;
  [watchedMs, cause] = [clock(), null];
  observer.disconnect();
  removeEventListener('scroll', noteScroll, true);
}

/** When something last changed that is not restless. */
export function lastChange() {
  return changedAt;
}

/** @param {Element} element */
export function isRestless(element) {
  const known = ticks.get(element);
  return Boolean(known?.isRestless && clock() - known.last <= LONGEST_GAP_MS);
}
