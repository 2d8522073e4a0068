// Numbers for elements, so that the daemon can name one without keeping it alive.
import { recordOf } from './recycling.js';

/** @typedef {import('./recycling.js').Stamp} Stamp */

/** @type {WeakMap<Element, {number: number, record: Stamp | null}>} */
const numbers = new WeakMap();
/** @type {Map<number, WeakRef<Element>>} */
const numbered = new Map();
const collected = new FinalizationRegistry((/** @type {number} */ number) => numbered.delete(number));
let lastNumber = 0;

/**
 * An element gets a new one when its row is given to another record.
 * @param {Element} element
 */
export function numberOf(element) {
  const [known, record] = [numbers.get(element), element.isConnected ? recordOf(element) : null];
  if (known && !isOtherRecord(known.record, record)) {
    known.record = record;
    return known.number;
  }
  if (known) numbered.delete(known.number);
  const number = ++lastNumber;
  numbers.set(element, { number, record });
  numbered.set(number, new WeakRef(element));
  collected.register(element, number);
  return number;
}

/**
 * An element that has moved to another row is still itself.
 * @param {Stamp | null} before
 * @param {Stamp | null} now
 */
function isOtherRecord(before, now) {
  return before !== now && before?.row === now?.row;
}

/**
 * The element with that number, while it is in the page.
 * @param {number} number
 */
export function elementNumbered(number) {
  const element = numbered.get(number)?.deref();
  return element?.isConnected && numberOf(element) === number ? element : null;
}
