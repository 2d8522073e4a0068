// Lets the look after an action be read while the page waits for its next frame, in place of after that frame.
import { silentState } from '../act/changes.js';
import { shadowRoots } from '../dom/structure.js';
import { countClosedRoots, focusedElement } from '../dom/tree.js';

/** Each of these can change what is seen without a mutation. */
const SILENT_CHANGES = [
  'scroll',
  'resize',
  'pointerover',
  'beforetoggle',
  'load',
  'animationstart',
  'contentvisibilityautostatechange',
];
const LONGEST_KEPT_MS = 100;

/** @type {{reading: unknown, state: unknown[], readAt: number} | null} */
let kept = null;
/** @type {AbortController | null} */
let listening = null;
const observer = new MutationObserver(dropReading);

const stateOfPage = () => [silentState(), focusedElement(), countClosedRoots(), document.fonts.status];

export function dropReading() {
  observer.disconnect();
  listening?.abort();
  kept = listening = null;
}

/**
 * Keeps it for as long as nothing shows that the page has changed.
 * @param {unknown} reading
 */
export function keepReading(reading) {
  dropReading();
  const options = { capture: true, passive: true, signal: (listening = new AbortController()).signal };
  for (const root of [document, ...shadowRoots()]) {
    observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
    for (const type of SILENT_CHANGES) root.addEventListener(type, dropReading, options);
  }
  addEventListener('browserd-root-attached', dropReading, options);
  kept = { reading, state: stateOfPage(), readAt: performance.now() };
}

/** The reading that was kept, if it still holds. It is given only once. */
export function takeReading() {
  const [taken, isChanged] = [kept, observer.takeRecords().length > 0];
  dropReading();
  if (!taken || isChanged || performance.now() - taken.readAt > LONGEST_KEPT_MS) return null;
  return stateOfPage().every((part, index) => part === taken.state[index]) ? taken.reading : null;
}
