// The boxes of a one-time code, among which the page moves the focus.
import { nextPaint } from '../dom/scrolling.js';
import { closest, focusedElement } from '../dom/tree.js';

const MOST_IN_A_BOX = 6;
const WIDEST_BOX_PX = 72;
const HANDOVER_MS = 400;

/**
 * A short input and those that follow it in a row, as for a code; else only the input.
 * @param {Element} first
 * @returns {HTMLInputElement[]}
 */
export function boxesFrom(first) {
  if (!(first instanceof HTMLInputElement)) return [];
  const isShort = first.maxLength > 0 && first.maxLength <= MOST_IN_A_BOX;
  if (!isShort && first.offsetWidth > WIDEST_BOX_PX) return [first];
  const box = first.getBoundingClientRect();
  let climbed = 0;
  const row = closest(first, outer => ++climbed > 4 || outer.querySelectorAll('input:not([type=hidden])').length > 1);
  const alike = [...(row?.querySelectorAll('input') ?? [])].filter(other => {
    const { top, width } = other.getBoundingClientRect();
    return (
      Math.abs(top - box.top) < 4 &&
      Math.abs(width - box.width) < 4 &&
      other.type === first.type &&
      other.maxLength === first.maxLength
    );
  });
  // A row of quantities in a table has no limit on their length.
  const isCode = isShort
    ? first.maxLength === 1 || alike.length >= 3
    : alike.length >= 4 && first.type !== 'number' && !first.closest('td');
  return isCode ? alike.slice(alike.indexOf(first)) : [first];
}

/**
 * Waits while a box is full and still has the focus, since a key that came now would be lost. False if it keeps it.
 * @param {Element | undefined} box
 */
export async function focusMovesOn(box) {
  const isFull = () =>
    box instanceof HTMLInputElement && box.value.length >= Math.max(box.maxLength, 1) && focusedElement() === box;
  const end = performance.now() + HANDOVER_MS;
  let frames = 0;
  do await nextPaint();
  while (isFull() && (++frames < 3 || performance.now() < end));
  return !isFull();
}
