// The cells of a table or a grid that can be seen, row by row.
import { isCell, tableTagOf } from '../aria/grids.js';
import { walk } from '../visible/walk.js';

/**
 * @template T
 * @param {Element} top
 * @param {(cell: Element) => T} read
 * @param {Map<Element, T[][][]>} lists The rows of the lists that have been scrolled through.
 */
export function cellsByRow(top, read, lists = new Map()) {
  /** @type {T[][]} */
  const rows = [];
  walk(top, 'seen', {
    text() {},
    element({ element }) {
      lists.get(element)?.forEach(inner => rows.push(...inner));
      if (tableTagOf(element) === 'tr') rows.push([]);
      if (!isCell(element)) return !lists.has(element);
      rows.at(-1)?.push(read(element));
      return false;
    },
  });
  return rows;
}
