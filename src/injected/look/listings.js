// Code that is laid out as a table, as in a file view or a diff.
import { isCell, tableTagOf } from '../aria/grids.js';
import { isCode } from '../visible/sight.js';
import { walk } from '../visible/walk.js';

/**
 * Whether a table shows nothing but code, line numbers and the marks of a diff.
 * @param {Element} table
 */
export function isListing(table) {
  let [hasCode, hasOther] = [false, table.querySelector('caption, th, [role=columnheader], iframe') !== null];
  walk(table, 'seen', {
    text(text, { sight }) {
      if (isCode(sight)) hasCode ||= /\S/.test(text);
      else hasOther ||= /[^\d\s+-]/.test(text);
    },
    isDone: () => hasOther,
  });
  return hasCode && !hasOther;
}

/**
 * A line for each row. An empty cell keeps its tab, so that the two sides of a diff stay apart.
 * @param {Element} table
 * @param {(cell: Element) => string} textOf
 */
export function listingText(table, textOf) {
  /** @type {string[][]} */
  const rows = [];
  walk(table, 'seen', {
    text() {},
    element({ element }) {
      if (tableTagOf(element) === 'tr') rows.push([]);
      if (isCell(element)) rows.at(-1)?.push(textOf(element));
      return !isCell(element);
    },
  });
  return rows.map(cells => cells.join('\t')).join('\n');
}
