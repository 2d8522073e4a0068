// The options of a list of choices, and which of them a label means.
import { nameOf } from '../aria/names.js';
import { checkedStateOf, roleOf } from '../aria/roles.js';
import { ariaOf } from '../dom/aria_attributes.js';
import { collapse } from '../dom/strings.js';
import { descendantsOf } from '../dom/tree.js';
import { isSeen } from '../visible/sight.js';
import { walk } from '../visible/walk.js';

/** @typedef {{element: Element, label: string, parts: string[]}} Choice */

const OPTION_ROLE = /^(option|menuitem(radio|checkbox)?|treeitem|row)$/;
const ROW = 'a, li, [data-value]';
/** The classes `selected` and `active` are left out, because they often mark only where the keys are. */
const TICKED = '.checked, .is-checked, [data-state=checked], [data-checked=true], [data-checked=""]';
const TICK = ':is(svg, i):is([class*=check i], [data-icon*=check], [data-testid*=check i])';
/** @type {WeakSet<Element>} */
const tickedLists = new WeakSet();

/**
 * The words of each block that can be seen in an element.
 * @param {Element} top
 * @param {(element: Element) => boolean} skips
 */
export function blocksOf(top, skips = () => false) {
  /** @type {Map<Element, string>} */
  const blocks = new Map();
  walk(top, 'seen', {
    element: ({ element }) => element === top || !skips(element),
    text(text, { sight }) {
      while (sight.outer && sight.element !== top && /^(inline|contents)$/.test(sight.display)) sight = sight.outer;
      blocks.set(sight.element, (blocks.get(sight.element) ?? '') + text);
    },
  });
  return [...blocks]
    .map(([element, text]) => ({ element, text: collapse(text) }))
    .filter(({ text }) => /[^\s×✕✓✔▾▼,]/.test(text));
}

/**
 * @param {Element} element
 * @returns {Choice}
 */
export function choiceOf(element) {
  const parts = blocksOf(element).map(block => block.text);
  return { element, label: parts.join(' ') || nameOf(element), parts };
}

/**
 * The best of them for a label or a value, if any has it.
 * @param {Choice[]} choices
 * @param {string} value
 */
export function choose(choices, value) {
  const [wanted, lower] = [collapse(value), collapse(value).toLowerCase()];
  /** @type {((choice: Choice) => boolean)[]} */
  const tests = [
    ({ label }) => label === wanted,
    ({ element }) => nameOf(element) === wanted,
    ({ element }) => ['value', 'data-value'].some(name => element.getAttribute(name) === value),
    ({ label }) => label.toLowerCase() === lower,
    // An option may have a description under its label, and a row other cells.
    ({ parts }) => parts[0]?.toLowerCase() === lower,
    ({ parts }) => parts.some(part => part.toLowerCase() === lower),
  ];
  return tests.reduce((/** @type {Choice | undefined} */ found, test) => found ?? choices.find(test), undefined);
}

/**
 * In a list without roles, each block of words counts as an option, and its row may hold several.
 * @param {Element} option
 */
export function rowOf(option) {
  const row = roleOf(option) === 'option' ? null : option.closest(ROW);
  return row && !row.querySelector(ROW) ? row : option;
}

/**
 * Whether an option has a tick that no ARIA state tells of. An icon counts only in a list that has been seen to hide
 * one, because it could otherwise be the option's own picture.
 * @param {Element} option
 */
export function hasTick(option) {
  const row = rowOf(option);
  if (checkedStateOf(row) !== null) return false;
  if (row.matches(TICKED)) return true;
  const [tick, list] = [row.querySelector(TICK), row.parentElement];
  if (!tick || !list) return false;
  if (!tickedLists.has(list) && [...list.querySelectorAll(TICK)].some(icon => !isSeen(icon))) tickedLists.add(list);
  return tickedLists.has(list) && isSeen(tick);
}

/** @param {Element} option */
export function isChosen(option) {
  const box = checkedStateOf(option) === null ? option.querySelector('input, [aria-checked]') : option;
  return ariaOf(option, 'aria-selected') === 'true' || (box ? checkedStateOf(box) === true : hasTick(option));
}

/** @param {Scope} scope */
export function optionsIn(scope) {
  return descendantsOf(scope).elements.filter(
    element =>
      OPTION_ROLE.test(roleOf(element)) &&
      !element.matches('select *, :has(th, [role=columnheader])') &&
      isSeen(element),
  );
}
