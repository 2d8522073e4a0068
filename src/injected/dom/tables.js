// Where a table's cells stand, given those that span.
import { perCall } from './memo.js';

const WIDEST_SPAN = 20;

/** For each cell, how many columns just before it are taken by cells of earlier rows. */
const gapsOf = perCall((/** @type {HTMLTableElement} */ table) => {
  /** @type {Map<Element, number>} */
  const gaps = new Map();
  /** For each column, the first row in which it is free again. @type {number[]} */
  const freeFrom = [];
  [...table.rows].forEach((row, number) => {
    let column = 0;
    for (const cell of row.cells) {
      const start = column;
      while (freeFrom[column] > number) column++;
      gaps.set(cell, column - start);
      for (let span = 0; span < spanOf(cell); span++) freeFrom[column++] = number + cell.rowSpan;
    }
  });
  return gaps;
});

/** @param {Element} cell */
export function gapBefore(cell) {
  const table = cell instanceof HTMLTableCellElement ? cell.closest('table') : null;
  return (table && gapsOf(table).get(cell)) ?? 0;
}

/** @param {Element | null} cell */
export function spanOf(cell) {
  return cell instanceof HTMLTableCellElement ? Math.min(cell.colSpan, WIDEST_SPAN) : Number(cell !== null);
}
