// The order in which an element's children stand on the screen, where that is not the order of the markup.
import { perCall } from '../dom/memo.js';
import { renderedChildrenOf } from '../dom/tree.js';

/** Scripts place rows and cells by an inline style. */
export const PLACED = /(^|[\s;])(transform|translate|top|left|inset)\s*:/;
const GRIDS = '[role=grid], [role=treegrid], [role=table]';
const MOST_FLEX_ITEMS = 500;

/** A grid with pinned columns draws each row in parts, which share an index. */
const rowPartsOf = perCall((/** @type {Element} */ grid) =>
  Map.groupBy(grid.querySelectorAll('[role=row][aria-rowindex]'), row => row.getAttribute('aria-rowindex')),
);

/**
 * From the top, and within a line in the direction of the text.
 * @param {Element[]} elements
 * @param {string} direction
 */
function byPlace(elements, direction) {
  // Rows on their way to a new place already have its index.
  const indexOf = (/** @type {Element} */ row) => Number(row.getAttribute('aria-rowindex'));
  if (new Set(elements.map(indexOf).filter(Boolean)).size === elements.length)
    return elements.toSorted((a, b) => indexOf(a) - indexOf(b));
  const placed = elements.map(element => ({ element, box: element.getBoundingClientRect() }));
  placed.sort(({ box: a }, { box: b }) =>
    Math.abs(a.top - b.top) > Math.min(a.height, b.height) / 2
      ? a.top - b.top
      : direction === 'rtl'
        ? b.right - a.right
        : a.left - b.left,
  );
  return placed.map(({ element }) => element);
}

/**
 * Null if they stand as in the markup. The cells of a row's other parts count as children of its first.
 * @param {import('./sight.js').Sight} sight
 * @returns {Node[] | null}
 */
export function childrenByPlace({ element, display, style, isFallback }) {
  const index = element.getAttribute('aria-rowindex');
  const grid = index && !isFallback && element.matches('[role=row]') ? element.closest(GRIDS) : null;
  const parts = grid ? (rowPartsOf(grid).get(index) ?? []).filter(part => part.closest(GRIDS) === grid) : [];
  if (parts.length > 1)
    return parts[0] === element
      ? byPlace(
          parts.flatMap(part => [...part.children]),
          style.direction,
        )
      : [];

  const [first, last] = [element.firstElementChild, element.lastElementChild];
  if (!first || !last || first === last || isFallback) return null;
  const isPlaced = (/** @type {Element} */ child) => PLACED.test(child.getAttribute('style') ?? '');
  const isFlexible = display.includes('flex') || display.includes('grid');
  if (!isFlexible && !isPlaced(last) && !isPlaced(first)) return null;
  const nodes = renderedChildrenOf(element);
  if (nodes.some(node => node instanceof Text && /\S/.test(node.data))) return null;
  const children = nodes.filter(node => node instanceof Element);
  let ordered = children;
  if (children.filter(isPlaced).length > children.length / 2) {
    // The box of a child in the flow says little about where its own placed content is.
    const placed = byPlace(children.filter(isPlaced), style.direction).reverse();
    ordered = children.map(child => (isPlaced(child) ? (placed.pop() ?? child) : child));
  } else if (isFlexible && children.length <= MOST_FLEX_ITEMS) {
    const orders = new Map(children.map(child => [child, Number(getComputedStyle(child).order)]));
    ordered = children.toSorted((a, b) => (orders.get(a) ?? 0) - (orders.get(b) ?? 0));
    if (display.includes('flex') && style.flexDirection.endsWith('reverse')) ordered.reverse();
  }
  return ordered.every((child, place) => child === children[place]) ? null : ordered;
}
