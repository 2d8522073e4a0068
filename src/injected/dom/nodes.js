// Numbers for elements, so that the daemon can name one without keeping it alive.

/** @type {WeakMap<Element, number>} */
const numbers = new WeakMap();
/** @type {Map<number, WeakRef<Element>>} */
const numbered = new Map();
const collected = new FinalizationRegistry((/** @type {number} */ number) => numbered.delete(number));
let lastNumber = 0;

/** @param {Element} element */
export function numberOf(element) {
  let number = numbers.get(element);
  if (!number) {
    number = ++lastNumber;
    numbers.set(element, number);
    numbered.set(number, new WeakRef(element));
    collected.register(element, number);
  }
  return number;
}

/**
 * The element with that number, while it is in the page.
 * @param {number} number
 */
export function elementNumbered(number) {
  const element = numbered.get(number)?.deref();
  return element?.isConnected ? element : null;
}
