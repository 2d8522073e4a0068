// Tells when a list has given a row's elements to another record, as virtual lists and lists keyed by position do.
import { perCall } from './memo.js';
import { closestMatching } from './tree.js';

/** @typedef {{row: Element, key: string, place: string, neighbour: Element | null, neighboursKey: string}} Stamp */

const closestRow = closestMatching(
  'li, tr, [role=row], [role=listitem], [role=option], [role=treeitem], [aria-posinset], [data-index], [style*="translateY("], [style*=absolute][style*="top:"]',
);
/** @type {WeakMap<Element, Stamp>} */
const stamps = new WeakMap();

/** A row's first words, which mostly name its record. */
const keyOf = perCall((/** @type {Element} */ row) => {
  const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode());) {
    if (/\p{L}/u.test(node.nodeValue ?? '') && !node.parentElement?.closest('button, select'))
      return node.nodeValue ?? '';
  }
  return '';
});

/** The same object for as long as the row shows the same record. */
const currentStamp = perCall((/** @type {Element} */ row) => {
  const neighbour = row.nextElementSibling ?? row.previousElementSibling;
  const style = row.getAttribute('style')?.match(/translate[^;]*|top:[^;]*/g) ?? '';
  const place = `${row.getAttribute('aria-rowindex') ?? row.getAttribute('aria-posinset') ?? row.getAttribute('data-index')} ${style}`;
  const now = { row, key: keyOf(row), place, neighbour, neighboursKey: neighbour ? keyOf(neighbour) : '' };
  const before = stamps.get(row);
  // An edit changes one row where it stands. Recycling moves the row, or changes its neighbour too.
  const hasNeighbourChanged = (/** @type {Stamp} */ old) =>
    old.neighbour !== null &&
    (old.neighbour.isConnected ? keyOf(old.neighbour) !== old.neighboursKey : now.key === old.neighboursKey);
  const isSame =
    before &&
    (before.key === now.key || !before.key || !now.key || (before.place === now.place && !hasNeighbourChanged(before)));
  stamps.set(row, isSame ? Object.assign(before, now) : now);
  return isSame ? before : now;
});

/**
 * Stands for the record that an element belongs to, if it is in a row.
 * @param {Element} element
 */
export function recordOf(element) {
  const row = closestRow(element);
  return row && currentStamp(row);
}
