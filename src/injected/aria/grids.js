// The parts of a table, whether its tags or its roles make it one.
import { roleOf } from './roles.js';

const TAGS = new Map([
  ['table', 'table'],
  ['grid', 'table'],
  ['treegrid', 'table'],
  ['row', 'tr'],
  ['cell', 'td'],
  ['gridcell', 'td'],
  ['rowheader', 'th'],
  ['columnheader', 'th'],
]);

/**
 * The tag that an element would have in a table of HTML, if it is a part of one.
 * @param {Element} element
 */
export function tableTagOf(element) {
  return TAGS.get(roleOf(element)) ?? '';
}

/** @param {Element} element */
export function isCell(element) {
  return /^t[dh]$/.test(tableTagOf(element));
}
