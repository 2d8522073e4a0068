// The tree as selectors see it: a host's shadow root comes before its children.
import { oncePerCall, perCall } from './memo.js';

/** @type {WeakMap<Element, ShadowRoot>} */
const closedRoots = new WeakMap();
let closedRootCount = 0;

// Until something is drawn there is none, and an element with that id must not pass for it.
if (!Object.hasOwn(globalThis, 'browserdOverlay')) globalThis.browserdOverlay = null;

/**
 * Whether it holds what we draw for people. It has no text, no box and no root that we can enter, so
 * only those who list elements need to ask.
 * @param {Node} node
 */
export function isOverlay(node) {
  return globalThis.browserdOverlay?.owns(node) ?? false;
}

/**
 * Remembers a closed root that the daemon found through DevTools. True if it is new.
 * @param {ShadowRoot} root
 */
export function addClosedRoot(root) {
  if (closedRoots.has(root.host) || isOverlay(root.host)) return false;
  closedRoots.set(root.host, root);
  closedRootCount++;
  return true;
}

export function countClosedRoots() {
  return closedRootCount;
}

/** @param {Element} element */
export function shadowOf(element) {
  return element.shadowRoot ?? (closedRootCount ? (closedRoots.get(element) ?? null) : null);
}

/** @param {Node} node */
export function parentOf(node) {
  // Not `node.parentNode`, which on a form may be a field of that name.
  const parent = Reflect.get(Node.prototype, 'parentNode', node);
  return parent instanceof ShadowRoot ? parent.host : parent instanceof Element ? parent : null;
}

/**
 * The parent in the rendered tree, which goes through slots.
 * @param {Element} element
 * @returns {Element | null}
 */
export function renderedParentOf(element) {
  if (element.assignedSlot) return element.assignedSlot;
  const parent = element.parentElement;
  const closed = parent && closedRootCount ? closedRoots.get(parent) : undefined;
  const slot = closed && [...closed.querySelectorAll('slot')].find(slot => slot.name === element.slot);
  return slot ?? parentOf(element);
}

/**
 * The children in the rendered tree.
 * @param {Element} element
 * @returns {Node[]}
 */
export function renderedChildrenOf(element) {
  const children = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  if (children.length) return children;
  // Several times faster than going through `childNodes`.
  for (let child = (shadowOf(element) ?? element).firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

/**
 * The element or its nearest rendered ancestor that passes a test.
 * @param {Element | null} element
 * @param {(element: Element) => boolean} test
 */
export function closest(element, test) {
  while (element && !test(element)) element = renderedParentOf(element);
  return element;
}

/**
 * As `closest`, for asking about many elements in one call: each ancestor is tested once.
 * @param {string} css
 * @returns {(element: Element) => Element | null}
 */
export function closestMatching(css) {
  const knownIn = oncePerCall(() => /** @type {Map<Element, Element | null>} */ (new Map()));
  return element => {
    const known = knownIn();
    const passed = [];
    /** @type {Element | null} */
    let outer = element;
    for (; outer && !known.has(outer) && !outer.matches(css); outer = renderedParentOf(outer)) passed.push(outer);
    const found = outer && known.has(outer) ? (known.get(outer) ?? null) : outer;
    for (const inner of passed) known.set(inner, found);
    return found;
  };
}

/**
 * @param {Element} outer
 * @param {Element | null} inner
 */
export function contains(outer, inner) {
  return closest(inner, element => element === outer) !== null;
}

/** @param {Element} element */
export function rootOf(element) {
  const root = element.getRootNode();
  return root instanceof ShadowRoot ? root : document;
}

/** @param {Element} element */
export function isInClosedRoot(element) {
  for (let root = rootOf(element); root instanceof ShadowRoot; root = rootOf(root.host)) {
    if (root.mode === 'closed') return true;
  }
  return false;
}

/**
 * Every element inside a scope, drawn or not, in the order of selectors, and the shadow roots met on the way.
 * @param {Scope} scope
 */
export function descendantsOf(scope) {
  /** @type {Element[]} */
  const elements = [];
  /** @type {ShadowRoot[]} */
  const roots = [];
  const walkers = [document.createTreeWalker(scope, NodeFilter.SHOW_ELEMENT)];
  /** @param {Element} element */
  const enter = element => {
    const root = shadowOf(element);
    if (!root) return;
    roots.push(root);
    walkers.push(document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT));
  };
  if (scope instanceof Element) enter(scope);
  while (walkers.length) {
    const element = /** @type {Element | null} */ (walkers[walkers.length - 1].nextNode());
    if (!element) {
      walkers.pop();
    } else if (!isOverlay(element)) {
      elements.push(element);
      enter(element);
    }
  }
  return { elements, roots };
}

export function focusedElement() {
  let element = document.activeElement;
  for (let inner; element && (inner = shadowOf(element)?.activeElement);) element = inner;
  return element;
}

/**
 * The innermost element at a point of the viewport.
 * @param {Point} point
 */
export function elementAt({ x, y }) {
  let element = document.elementFromPoint(x, y);
  while (element) {
    const inner = shadowOf(element)?.elementFromPoint(x, y);
    if (!inner || inner === element || !contains(element, inner)) break;
    element = inner;
  }
  return element;
}

const labelsIn = perCall((/** @type {Root} */ root) =>
  Map.groupBy(root.querySelectorAll('label'), label => label.control),
);

/**
 * As `control.labels`, which searches the whole document for each control.
 * @param {Element} control
 */
export function labelsOf(control) {
  return labelsIn(rootOf(control)).get(/** @type {HTMLElement} */ (control)) ?? [];
}

/**
 * Whether one element starts before the other in the markup.
 * @param {Element} one
 * @param {Element} other
 */
export function isBefore(one, other) {
  return (one.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING) !== 0;
}
