// Asks standalone/page_world.js for what only the page's own world can see.

/**
 * @param {Element | Document} element
 * @param {'internals' | 'document' | 'action' | 'rest' | 'idle' | 'awake' | 'timers' | 'listeners'} what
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
