// The elements on which the page listens for clicks.
import { askNearbyWorlds } from '../dom/page_world.js';
import { keptSearch } from '../dom/structure.js';
import { countClosedRoots } from '../dom/tree.js';

const INLINE_HANDLERS = '[onclick], [ondblclick], [onmousedown], [onpointerdown]';
const searchInline = keptSearch();

/** @type {WeakSet<Element>} */
const listenedTo = new WeakSet();

/** @param {Element} element */
export function addListenedTo(element) {
  listenedTo.add(element);
}

/**
 * Whether the page listens there for clicks on whatever is inside.
 * @param {Element} element
 */
export function isListenedTo(element) {
  return listenedTo.has(element) && !element.matches('html, body');
}

/** @param {Event} event */
function hear(event) {
  const [element] = event.composedPath();
  if (element instanceof Element) addListenedTo(element);
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** Learns of new ones from the page's own world. False if only DevTools can tell. */
export function learnListeners() {
  // An event from inside a closed root does not say where it comes from.
  if (countClosedRoots() > 0) return false;
  searchInline(INLINE_HANDLERS).forEach(addListenedTo);
  addEventListener('browserd-hears-clicks', hear, true);
  const answers = askNearbyWorlds('clickable');
  removeEventListener('browserd-hears-clicks', hear, true);
  return answers !== null;
}
