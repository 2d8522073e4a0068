// Keeps what a search of the whole document has found from one call to the next, and searches only what has changed.
import { askNearbyWorlds } from './page_world.js';
import { runsScripts } from './scrolling.js';
import { countClosedRoots, descendantsOf, shadowOf } from './tree.js';

/** With more changed elements than this, one search of everything is about as quick. */
const MOST_CHANGED = 300;
/** A page that nobody reads any more is not observed for ever. */
const MOST_UNREAD_MUTATIONS = 3000;

/** @typedef {{changed: Set<Element> | null, wantsAttributes: boolean}} Reader It has no set if anything may differ. */

/** @type {Reader} */
const rootReader = { changed: null, wantsAttributes: false };
const readers = [rootReader];
/** @type {ShadowRoot[]} */
let roots = [];
/** @type {Element[] | null} */
let elements = null;
/** The root element, once all that changes under it is heard of. @type {Element | null} */
let observed = null;
let [closedRoots, unread] = [0, 0];

const observer = new MutationObserver(noteMutations);

/** @param {MutationRecord[]} mutations */
function noteMutations(mutations) {
  if ((unread += mutations.length) > MOST_UNREAD_MUTATIONS) return forgetAll();
  for (const { type, target, addedNodes, removedNodes } of mutations) {
    const isAttribute = type === 'attributes';
    for (const node of isAttribute ? [target] : [...addedNodes, ...removedNodes]) {
      if (!(node instanceof Element)) continue;
      if (!isAttribute) elements = null;
      for (const reader of readers) {
        if ((reader.wantsAttributes || !isAttribute) && (reader.changed?.add(node).size ?? 0) > MOST_CHANGED)
          reader.changed = null;
      }
    }
  }
}

function forgetAll() {
  observer.disconnect();
  elements = null;
  for (const reader of readers) reader.changed = null;
}

/**
 * The outermost elements of each root that have been added or altered since the reader last asked; null for anything.
 * @param {Reader} reader
 */
function takeChanges(reader) {
  const { changed } = reader;
  reader.changed = new Set();
  return (
    changed &&
    [...changed].filter(element => {
      let outer = element.parentElement;
      while (outer && !changed.has(outer)) outer = outer.parentElement;
      return isInDocument(element) && !outer;
    })
  );
}

/** Whether there may be a closed root that was not in the document's finished markup. */
export function mayHaveMadeClosedRoots() {
  return document.readyState === 'loading' || (askNearbyWorlds('closed-roots')?.includes(true) ?? true);
}

/** All shadow roots that we can enter, in the order of selectors. */
export function shadowRoots() {
  noteMutations(observer.takeRecords());
  // No mutation tells of a root that the parser or a script attaches to an element which is in the page already.
  // `document.open()` drops this listener, and the root element with it.
  addEventListener('browserd-root-attached', forgetAll, true);
  if (!observed || observed !== document.documentElement || closedRoots !== countClosedRoots()) {
    forgetAll();
    observed = document.readyState !== 'loading' && runsScripts() ? document.documentElement : null;
  }
  [closedRoots, unread] = [countClosedRoots(), 0];
  const hasRoot = (/** @type {Element} */ top) => shadowOf(top) !== null || descendantsOf(top).roots.length > 0;
  if ((takeChanges(rootReader)?.some(hasRoot) ?? true) || !roots.every(isInDocument)) {
    ({ elements, roots } = descendantsOf(document));
    for (const reader of readers) if (reader !== rootReader) reader.changed = null;
    for (const root of observed ? [document, ...roots] : [])
      observer.observe(root, { subtree: true, childList: true, attributes: true });
  }
  return roots;
}

/** As `descendantsOf(document).elements`. The caller must not change the list. */
export function allElements() {
  shadowRoots();
  return (elements ??= descendantsOf(document).elements);
}

/**
 * Makes a search of the document and its shadow roots that keeps its matches. They come in the order in which they were
 * found. The selector may depend only on the tags and attributes of an element and its ancestors.
 */
export function keptSearch() {
  /** @type {Reader} */
  const reader = { changed: null, wantsAttributes: true };
  readers.push(reader);
  let [searchedFor, found] = ['', /** @type {Set<Element>} */ (new Set())];
  return (/** @type {string} */ css) => {
    const scopes = [document, ...shadowRoots()];
    const changed = takeChanges(reader);
    if (!changed || css !== searchedFor) {
      [searchedFor, found] = [css, new Set(scopes.flatMap(scope => [...scope.querySelectorAll(css)]))];
    } else {
      for (const top of changed) for (const element of [top, ...top.querySelectorAll(css)]) found.add(element);
      for (const element of found)
        if (!isInDocument(element) || (changed.length && !element.matches(css))) found.delete(element);
    }
    return [...found];
  };
}

/** @param {Node} node One that has moved into a frame is still connected. */
function isInDocument(node) {
  return node.isConnected && node.ownerDocument === document;
}
