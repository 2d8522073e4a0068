// A table or a grid as one record for each row, keyed by its headers.
import { isSecret, valueOf } from '../act/fields.js';
import { tableTagOf } from '../aria/grids.js';
import { checkedStateOf, roleOf } from '../aria/roles.js';
import { collapse } from '../dom/strings.js';
import { closest } from '../dom/tree.js';
import { isSeen } from '../visible/sight.js';
import { walk } from '../visible/walk.js';
import { iconIn } from './controls.js';
import { seenText } from './flatten.js';
import { isListing } from './listings.js';
import { cellsByRow } from './rows.js';
import { readWhole } from './scroll_through.js';

/** @typedef {{text: string, isHeader: boolean, across: number, down: number}} Cell */

const WIDEST_SPAN = 100;

/**
 * Its words, or else its icon or the value of the control in it.
 * @param {Element} cell
 */
function textOf(cell) {
  const text = seenText(cell);
  const collapsed = collapse(text);
  if (collapsed) return collapsed !== text && isListing(cell) ? text : collapsed;
  const icon = iconIn(cell);
  if (icon) return `[icon ${icon}]`;
  const control = cell.querySelector('input:not([type=hidden]), select, textarea, [aria-checked]');
  const checked = control && checkedStateOf(control);
  if (!control || (checked === null && (isSecret(control) || !isSeen(control)))) return '';
  return control instanceof HTMLSelectElement
    ? (control.selectedOptions[0]?.label ?? '')
    : `${checked ?? valueOf(control)}`;
}

/**
 * @param {Element} top
 * @param {Map<Element, Cell[][][]>} lists
 */
function rowsIn(top, lists = new Map()) {
  /** @type {(element: Element) => Cell} */
  const cellOf = element => {
    const span = (/** @type {string} */ name) =>
      Math.max(Number(element.getAttribute(name) ?? element.getAttribute(`aria-${name}`)) || 1, 1);
    const isHeader = roleOf(element) === 'columnheader' || element.closest('thead, tbody')?.localName === 'thead';
    const text = isHeader ? collapse(seenText(element)) : textOf(element);
    return { text, isHeader, across: Math.min(span('colspan'), WIDEST_SPAN), down: span('rowspan') };
  };
  return cellsByRow(top, cellOf, lists).filter(row => row.length);
}

/**
 * Puts each cell into every place that it spans.
 * @param {Cell[][]} rows
 */
function spread(rows) {
  const places = rows.map(() => /** @type {Cell[]} */ ([]));
  rows.forEach((row, number) => {
    let column = 0;
    for (const cell of row) {
      while (places[number][column]) column++;
      for (const line of places.slice(number, number + cell.down))
        for (let step = 0; step < cell.across; step++) line[column + step] = cell;
    }
  });
  return places;
}

/** @param {Cell[][]} rows */
function recordsOf(rows) {
  const places = spread(rows);
  const headLength = rows.findIndex(row => row.some(cell => !cell.isHeader && cell.text));
  const [head, body] = headLength < 0 ? [places, []] : [places.slice(0, headLength), places.slice(headLength)];
  /** @type {string[]} */
  const names = [];
  const width = places.reduce((widest, row) => Math.max(widest, row.length), 0);
  for (let column = 0; column < width; column++) {
    const name = [...new Set(head.map(row => row[column]?.text))].filter(Boolean).join(' ') || `column ${column + 1}`;
    names.push(names.includes(name) ? `${name} (column ${column + 1})` : name);
  }
  return body.map(row => Object.fromEntries(names.map((name, column) => [name, row[column]?.text ?? null])));
}

/**
 * Reads the table that an element is or is in, or else the first inside it.
 * @param {Element} top
 * @param {number | null} scrollMs
 * @returns {Promise<Table>}
 */
export async function tableOf(top, scrollMs) {
  const isTable = (/** @type {Element} */ element) => tableTagOf(element) === 'table';
  /** @type {Element[]} */
  const tables = [];
  walk(top, 'seen', {
    text() {},
    element({ element }) {
      // A table around others only arranges the page.
      if (!isTable(element) || element.querySelector('td table')) return true;
      tables.push(element);
      return false;
    },
  });
  let table = tables[0] ?? closest(top, isTable);
  if (!table) return { records: [], tables: 0, partial: [] };
  // A head that stays in place is often a table of its own, just before that of the body.
  const head = tables.length > 1 && rowsIn(table).every(row => row.every(cell => cell.isHeader)) ? rowsIn(table) : [];
  if (head.length) table = tables[1];
  const { result, partial } = await readWhole(
    table,
    scrollMs,
    row => rowsIn(row),
    lists => recordsOf([...head, ...rowsIn(table, lists)]),
  );
  return { records: result, tables: Math.max(tables.length - Math.sign(head.length), 1), partial };
}
