// Lists, grids and editors that draw only the rows in view.
import { documentOf, drawnLinesOf, editorOf, editorsIn } from '../dom/editors.js';
import { closest, descendantsOf, renderedParentOf } from '../dom/tree.js';
import { PLACED } from './order.js';
import { isSeen } from './sight.js';

/**
 * @typedef {import('../dom/editors.js').Editor} Editor
 * @typedef {{element: Element, notice: string, scroller: Element | null, editor: Editor | null}} Part `element` holds
 *   the rows. Without a scroller or an editor, no scroll is known to bring in the rest.
 */

const LEAST_ROWS = 3;
const MAX_CLIMB = 6;
/** A container with no more text than this beside the rows is there for them. */
const HEADER_CHARACTERS = 300;
const INDEXED = '[aria-rowindex], [aria-posinset], [data-index], [data-item-index]';
const SPACER = /(height|padding(-top|-bottom)?|translateY\()\s*:?\s*\d{3}/;

/**
 * The children that are rows and not spacers, from the top.
 * @param {Element} list
 */
export function rowsOf(list) {
  const rows = [...list.children].map(element => ({ element, box: element.getBoundingClientRect() }));
  const filled = rows.filter(
    ({ element, box }) => box.height > 0 && (/\S/.test(element.textContent) || element.querySelector('img, input')),
  );
  return filled.sort((a, b) => a.box.top - b.box.top || a.box.left - b.box.left);
}

/** @param {Element} list */
function mayBeVirtual(list) {
  const [first, last] = [list.firstElementChild, list.lastElementChild];
  if (!first || !last || list.childElementCount < LEAST_ROWS) return false;
  const styleOf = (/** @type {Element | null} */ element) => element?.getAttribute('style') ?? '';
  return (
    PLACED.test(styleOf(last)) ||
    last.matches(INDEXED) ||
    [list, list.parentElement, first, last, first.firstElementChild, last.firstElementChild].some(element =>
      SPACER.test(styleOf(element)),
    )
  );
}

/**
 * @param {Element} list
 * @returns {Part | null}
 */
function partOfList(list) {
  const rows = rowsOf(list);
  if (rows.length < LEAST_ROWS || editorOf(list) || !isSeen(rows[0].element)) return null;
  const drawn = Math.max(...rows.slice(-20).map(({ box }) => box.bottom)) - rows[0].box.top;
  const scrolls = (/** @type {Element} */ outer) =>
    outer.scrollHeight > outer.clientHeight + 1 &&
    getComputedStyle(outer).overflowY !== 'visible' &&
    !outer.matches('html, body');
  const scroller = closest(list, scrolls) ?? document.scrollingElement ?? document.documentElement;
  let extent = 0;
  const most = list.textContent.length + HEADER_CHARACTERS;
  for (let outer = /** @type {Element | null} */ (list), climbed = 0; outer && climbed < MAX_CLIMB; climbed++) {
    if (outer.matches('html, body') || outer.textContent.length > most) break;
    extent = Math.max(extent, outer.scrollHeight);
    outer = outer === scroller ? null : renderedParentOf(outer);
  }
  const each = drawn / rows.length;
  // A box that is merely taller than its few rows needs no scrolling to see them.
  if (extent - drawn < LEAST_ROWS * each || extent <= Math.min(scroller.clientHeight, innerHeight) + each) return null;
  if (drawn < Math.min(scroller.clientHeight, innerHeight) / 4) return null;
  const declared = countOfRows(list.closest('[aria-rowcount]')) || Number(rows[0].element.getAttribute('aria-setsize'));
  const total = declared > rows.length ? declared : `about ${Math.round(extent / each)}`;
  return { element: list, notice: `${rows.length} of ${total} rows`, scroller, editor: null };
}

/**
 * How many rows a grid says that it has, without those of its head.
 * @param {Element | null} grid
 */
function countOfRows(grid) {
  const heads = [...(grid?.querySelectorAll('th, [role=columnheader]') ?? [])].map(cell =>
    cell.closest('tr, [role=row]'),
  );
  const indexes = new Set(heads.map(row => row?.getAttribute('aria-rowindex') ?? row));
  return Math.max(Number(grid?.getAttribute('aria-rowcount')) - indexes.size, 0);
}

/**
 * What a grid says that it has beyond what it draws.
 * @param {Element} grid
 * @param {boolean} withRows
 * @returns {Part[]}
 */
function partsOfGrid(grid, withRows) {
  /** @type {(css: string, attribute: string) => number} */
  const count = (css, attribute) =>
    new Set([...grid.querySelectorAll(css)].map(part => part.getAttribute(attribute) ?? part)).size;
  const missing = Number(grid.getAttribute('aria-rowcount')) - count('tr, [role=row]', 'aria-rowindex');
  const [columns, allColumns] = [count('[aria-colindex]', 'aria-colindex'), Number(grid.getAttribute('aria-colcount'))];
  const notices = [
    withRows && missing > 0 && `${countOfRows(grid) - missing} of ${countOfRows(grid)} rows`,
    columns > 0 &&
      columns < allColumns &&
      !grid.querySelector('[colspan], [aria-colspan]') &&
      `${columns} of ${allColumns} columns`,
  ];
  return notices.flatMap(notice => (notice ? [{ element: grid, notice, scroller: null, editor: null }] : []));
}

/** @param {Editor} editor */
export function drawsOnlySome(editor) {
  if (documentOf(editor) !== null) return false;
  const [lines, frame] = [drawnLinesOf(editor), editor.root.getBoundingClientRect()];
  const [first, last] = [lines[0], lines[lines.length - 1]];
  return (
    lines.length > 0 &&
    (first.box.top > editor.content.getBoundingClientRect().top + first.box.height / 2 ||
      last.box.bottom >= frame.bottom - 2)
  );
}

/**
 * What is known to draw only a part of itself, at or inside an element.
 * @param {Element} top
 * @returns {Part[]}
 */
export function partsIn(top) {
  const elements = [top, ...descendantsOf(top).elements];
  const lists = elements.filter(mayBeVirtual).flatMap(list => partOfList(list) ?? []);
  const grids = elements.filter(element => element.hasAttribute('aria-rowcount') && isSeen(element));
  const editors = [editorOf(top) ?? [], editorsIn(top)]
    .flat()
    .filter(editor => isSeen(editor.root) && drawsOnlySome(editor));
  return [
    ...lists,
    ...grids.flatMap(grid => partsOfGrid(grid, !lists.some(list => grid.contains(list.element)))),
    ...editors.map(editor => ({
      element: editor.root,
      notice: `${drawnLinesOf(editor).length} of an editor's lines`,
      scroller: null,
      editor,
    })),
  ];
}

/** @param {Part[]} parts */
export function noticesOf(parts) {
  return [...new Set(parts.map(part => part.notice))];
}
