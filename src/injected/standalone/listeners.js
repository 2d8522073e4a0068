// Runs in the page's own world, and notes who listens for a field's value or for clicks. Asking DevTools would slow
// every fill and every look.
import { follow } from './follow.js';

const VALUE_EVENTS = ['change', 'input', 'beforeinput', 'keyup', 'keypress'];
const CLICK_EVENTS = new Set(['click', 'dblclick', 'mousedown', 'pointerdown']);
/** An element that listens for more types than this is a framework's root, which hears everything. */
const MOST_EVENT_TYPES = 24;

// The page may replace these later.
const [Notice, Reference] = [Event, WeakRef];
const dispatch = Function.prototype.call.bind(EventTarget.prototype.dispatchEvent);

/** @typedef {{type: string, listener: unknown, captures: boolean, signal?: AbortSignal}} Listening */

/** @type {WeakMap<EventTarget, Set<string>>} */
const heardBy = new WeakMap();
/** The click listeners of the elements that the library has not been told of. @type {WeakMap<Element, Listening[]>} */
const clickListeners = new WeakMap();
/** Those elements. @type {Set<WeakRef<Element>>} */
const untold = new Set();
let pruneAt = 1024;

/** @param {Element} element */
function clickListenersOf(element) {
  let listeners = clickListeners.get(element);
  if (listeners) return listeners;
  clickListeners.set(element, (listeners = []));
  if (untold.add(new Reference(element)).size > pruneAt) {
    for (const reference of untold) if (!reference.deref()) untold.delete(reference);
    pruneAt = 1024 + 2 * untold.size;
  }
  return listeners;
}

/**
 * @param {any[]} given The arguments of `addEventListener` or `removeEventListener`.
 * @param {Element} element
 * @param {boolean} adds
 */
function noteClickListener([type, listener, options], element, adds) {
  if (!CLICK_EVENTS.has(type) || !listener || element?.nodeType !== 1) return;
  const listeners = (adds ? clickListenersOf(element) : clickListeners.get(element)) ?? [];
  const captures = Boolean(typeof options === 'object' ? options?.capture : options);
  const place = listeners.findIndex(
    known => known.type === type && known.listener === listener && known.captures === captures,
  );
  if (place >= 0) listeners.splice(place, 1);
  if (adds) listeners.push({ type, listener, captures, signal: options?.signal });
}

follow(EventTarget.prototype, 'addEventListener', (_, given, target) => {
  heardBy.set(target ?? window, (heardBy.get(target ?? window) ?? new Set()).add(given[0]));
  noteClickListener(given, target, true);
});
follow(EventTarget.prototype, 'removeEventListener', (_, given, target) => noteClickListener(given, target, false));
for (const { prototype } of [HTMLElement, SVGElement]) {
  for (const type of CLICK_EVENTS) {
    const property = { ...Object.getOwnPropertyDescriptor(prototype, `on${type}`) };
    follow(property, 'set', (_, [handler], element) => handler && clickListenersOf(element));
    Object.defineProperty(prototype, `on${type}`, property);
  }
}

/**
 * The events by which the page may hear of a field's value. A listener for `change` on the field itself says more than
 * those further out, which serve all fields.
 * @param {EventTarget[]} path From the field outwards.
 */
export function eventsHeard(path) {
  const heard = path.map(target =>
    VALUE_EVENTS.filter(type => heardBy.get(target)?.has(type) || Reflect.get(target, `on${type}`)),
  );
  return heard[0].includes('change') ? heard[0] : heard.flat();
}

/** @param {Element} element */
function hearsClicks(element) {
  return (
    (heardBy.get(element)?.size ?? 0) <= MOST_EVENT_TYPES &&
    (clickListeners.get(element)?.some(({ signal }) => !signal?.aborted) ||
      [...CLICK_EVENTS].some(type => Reflect.get(element, `on${type}`)))
  );
}

/** @param {Element} element Its event would seem to come from the root's host. */
function isInClosedRoot(element) {
  for (let root = /** @type {any} */ (element.getRootNode()); root.nodeType === 11; root = root.host.getRootNode())
    if (root.mode === 'closed') return true;
  return false;
}

/** Sends an event from each element that has begun to hear clicks. The library of its document cancels that. */
export function announceClickable() {
  for (const reference of untold) {
    const element = reference.deref();
    if (element && (!element.isConnected || isInClosedRoot(element))) continue;
    const notice = new Notice('browserd-hears-clicks', { composed: true, cancelable: true });
    if (element && hearsClicks(element) && dispatch(element, notice)) continue;
    untold.delete(reference);
    if (element) clickListeners.delete(element);
  }
}
