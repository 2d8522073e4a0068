// Asks standalone/page_world.js for what only the page's own world can see.
import { childFrames } from './owners.js';

/**
 * @typedef {'internals' | 'document' | 'action' | 'rest' | 'idle' | 'awake' | 'timers' | 'listeners' | 'closed-roots' |
 *   'clickable'} Question
 */

/**
 * @param {Element | Document} element
 * @param {Question} what
 * @returns {unknown} Null if there is no answer.
 */
export function askPageWorld(element, what) {
  let answer = null;
  /** @param {Event} event */
  const hear = event => (answer = /** @type {CustomEvent<unknown>} */ (event).detail);
  element.addEventListener('browserd-told', hear);
  element.dispatchEvent(new Event(`browserd-${what}`, { composed: true }));
  element.removeEventListener('browserd-told', hear);
  return answer;
}

/**
 * Asks this document's world, and those of the windows around it whose scripts may have made some of its elements.
 * @param {Question} what
 * @returns {unknown[] | null} Null if this document's world does not answer.
 */
export function askNearbyWorlds(what) {
  const own = askPageWorld(document, what);
  if (own === null) return null;
  // Only the window of another origin has no prototype, and to touch its document would throw.
  const outer = [parent, opener].filter(other => other && other !== window && Object.getPrototypeOf(other));
  // To touch any other frame could make a world in it that has none of our scripts.
  const inner = childFrames().map(({ owner }) => Reflect.get(owner, 'contentDocument'));
  const nearby = [...outer.map(other => other.document), ...inner].filter(Boolean);
  return [own, ...nearby.flatMap(other => askPageWorld(other, what) ?? [])];
}
