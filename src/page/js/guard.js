// Checks the real input event against the element meant, and cancels it if it would go elsewhere.
import { contains, elementAt, focusedElement } from './tree.js';

/**
 * @typedef {object} Watch
 * @property {'hit' | 'miss' | 'unseen'} verdict
 * @property {boolean} sure No event can have passed unseen.
 * @property {boolean} clicked The press and the release made a click on the element.
 * @property {boolean} removedByPress The page's own handlers took the element away.
 */

/** @type {Watch | null} */
let watch = null;
/** @type {AbortController | null} */
let listeners = null;

/** @param {(event: Event, watch: Watch) => void} inspect */
function arm(inspect) {
  disarm();
  /** @type {Watch} */
  const armed = { verdict: 'unseen', sure: browserdGate.isFirst(), clicked: false, removedByPress: false };
  watch = armed;
  if (!armed.sure) browserdSignal('unsure');
  listeners = new AbortController();
  browserdGate.inspect = event => inspect(event, armed);
  return { armed, signal: listeners.signal };
}

/**
 * @param {Watch} armed
 * @param {boolean} hit
 */
function decide(armed, hit) {
  armed.verdict = hit ? 'hit' : 'miss';
  // The document may be gone before the daemon can ask.
  browserdSignal(armed.verdict);
}

/**
 * @param {Element} element
 * @param {(hit: Element | null) => boolean} accepts
 */
export function guardPress(element, accepts) {
  /** @type {Event | null} */
  let latest = null;
  let released = true;
  const { armed, signal } = arm((event, armed) => {
    if (!(event instanceof MouseEvent)) return;
    latest = event;
    if (event.type === 'pointerdown' && armed.verdict === 'unseen') decide(armed, accepts(targetOf(event)));
    else if (event.type === 'pointerup' && !armed.clicked) released = accepts(targetOf(event));
    // With the release elsewhere, Chrome would click whatever holds both places.
    const strayClick = !released && event.type.endsWith('click');
    if (armed.verdict === 'miss' || strayClick) browserdGate.swallow(event);
    else if (event.type.endsWith('click') || event.type === 'contextmenu') armed.clicked = true;
  });
  // Observers run right after the script that made the change, so within its event if it has one.
  const removal = new MutationObserver(() => {
    if (element.isConnected) return;
    armed.removedByPress = Boolean(latest?.eventPhase);
    removal.disconnect();
  });
  for (const root of [document, element.getRootNode()]) removal.observe(root, { subtree: true, childList: true });
  signal.addEventListener('abort', () => removal.disconnect());
}

/** @param {(hit: Element | null) => boolean} accepts */
export function guardHover(accepts) {
  const { armed, signal } = arm(() => {});
  // These listeners come after the page's, which may keep the events from them.
  armed.sure = false;
  for (const type of ['pointerover', 'pointermove']) {
    addEventListener(type, event => {
      if (event instanceof MouseEvent && event.isTrusted && armed.verdict !== 'hit') decide(armed, accepts(targetOf(event)));
    }, { capture: true, signal });
  }
}

/** @param {Element} element */
export function guardKeys(element) {
  arm((event, armed) => {
    if (event instanceof MouseEvent) return;
    if (armed.verdict === 'unseen') decide(armed, contains(element, focusedElement()));
    if (armed.verdict === 'miss') browserdGate.swallow(event);
  });
}

/**
 * The innermost target, which the event itself does not tell from outside a closed root.
 * @param {MouseEvent} event
 */
function targetOf(event) {
  const [first] = event.composedPath();
  const target = first instanceof Element ? first : null;
  const hit = elementAt({ x: event.clientX, y: event.clientY });
  return target && hit && hit.getRootNode() !== target.getRootNode() && contains(target, hit) ? hit : target;
}

/** Ends the guard and tells what it saw. */
export function disarm() {
  const seen = watch;
  listeners?.abort();
  browserdGate.inspect = watch = listeners = null;
  return seen;
}
