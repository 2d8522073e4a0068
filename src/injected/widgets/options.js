// Finds the options that a list of choices shows, and reads what the list says is chosen.
import { nameOf } from '../aria/names.js';
import { checkedStateOf, roleOf } from '../aria/roles.js';
import { ariaOf } from '../dom/aria_attributes.js';
import { collapse } from '../dom/strings.js';
import { closest, contains, descendantsOf, renderedParentOf, rootOf } from '../dom/tree.js';
import { isSeen } from '../visible/sight.js';
import { walk } from '../visible/walk.js';

/** @typedef {{element: Element, label: string, parts: string[]}} Choice */

const OPTION_ROLE = /^(option|menuitem(radio|checkbox)?|treeitem|row)$/;
const FIELDS = 'input:not([type=hidden], [aria-hidden=true]), textarea, [role=combobox]';
const MAX_BOX_HEIGHT = 160;
const MAX_CLIMB = 5;
const NEAR_PX = 60;

/**
 * The words of each block that can be seen in an element.
 * @param {Element} top
 * @param {(element: Element) => boolean} skips
 */
function blocksOf(top, skips = () => false) {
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

/** @param {Element} option */
export function isChosen(option) {
  const box = checkedStateOf(option) === null ? option.querySelector('input, [aria-checked]') : option;
  return ariaOf(option, 'aria-selected') === 'true' || (box !== null && checkedStateOf(box) === true);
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

/**
 * What a person would call the field. An input is often a small part of it, beside the chosen values.
 * @param {Element} trigger
 */
export function boxOf(trigger) {
  /** @param {Element} element */
  const isFramed = element => {
    const { borderBottomWidth, boxShadow } = getComputedStyle(element);
    return isSeen(element) && (borderBottomWidth !== '0px' || boxShadow !== 'none');
  };
  let box = trigger;
  if (trigger.localName !== 'input' && /\S/.test(trigger.textContent)) return box;
  for (let climbed = 0; climbed < MAX_CLIMB && !isFramed(box); climbed++) {
    const outer = renderedParentOf(box);
    if (!outer || outer.matches('html, body, form') || outer.getBoundingClientRect().height > MAX_BOX_HEIGHT) break;
    if ([...outer.querySelectorAll(FIELDS)].some(field => !contains(field, trigger) && !contains(trigger, field)))
      break;
    box = outer;
  }
  return box;
}

/** The options that one field opens, which may be drawn anywhere in the page. */
export class Popup {
  /** @param {Element} trigger */
  constructor(trigger) {
    this.trigger = trigger;
    this.box = boxOf(trigger);
    this.others = new Set(this.isExpanded() ? [] : optionsIn(document));
    /** @type {Set<Node>} */
    this.changed = new Set();
    this.observer = new MutationObserver(mutations => {
      for (const { type, target, addedNodes } of mutations)
        for (const node of type === 'childList' ? [target, ...addedNodes] : [target]) this.changed.add(node);
    });
    for (const root of new Set([document, rootOf(trigger)]))
      this.observer.observe(root, { subtree: true, childList: true, attributes: true });
  }

  /** The trigger, and whatever else of the field may bear its states. */
  bearers() {
    return [this.trigger, this.box, ...this.box.querySelectorAll('[aria-controls], [aria-owns], [aria-expanded]')];
  }

  isExpanded() {
    return this.bearers().some(bearer => ariaOf(bearer, 'aria-expanded') === 'true');
  }

  controlled() {
    return this.bearers().flatMap(bearer => {
      const ids = ['aria-controls', 'aria-owns'].flatMap(name => bearer.getAttribute(name)?.split(/\s+/) ?? []);
      return [...ids.flatMap(id => rootOf(bearer).getElementById(id) ?? []), ...(bearer.ariaControlsElements ?? [])];
    });
  }

  /** @param {Element} element */
  layerOf(element) {
    const floats = (/** @type {Element} */ outer) => /absolute|fixed/.test(getComputedStyle(outer).position);
    const layer = closest(element, outer => contains(outer, this.trigger) || (floats(outer) && isSeen(outer)));
    return layer && !contains(layer, this.trigger) ? layer : null;
  }

  /** Without roles, it is what has appeared next to the field. */
  layers() {
    const named = this.controlled().flatMap(element => this.layerOf(element) ?? []);
    if (named.length) return [...new Set(named)];
    const field = this.box.getBoundingClientRect();
    const changed = [...this.changed].slice(-200).filter(node => node instanceof Element);
    const inside = changed.flatMap(element => [element, ...[...element.children].slice(0, 5)]);
    return [...new Set(inside.flatMap(element => this.layerOf(element) ?? []))].filter(layer => {
      const { left, right, top, bottom } = layer.getBoundingClientRect();
      const isNear =
        left < field.right && right > field.left && top < field.bottom + NEAR_PX && bottom > field.top - NEAR_PX;
      return isNear && (bottom > field.bottom + 16 || top < field.top - 24) && !layer.matches('label, [role=tooltip]');
    });
  }

  /** @returns {Choice[]} */
  choices() {
    const named = this.controlled().flatMap(optionsIn);
    const options = named.length
      ? named
      : optionsIn(document).filter(option => !this.others.has(option) && roleOf(option) !== 'row');
    if (options.length) return [...new Set(options)].map(choiceOf);
    const blocks = this.layers().flatMap(layer => blocksOf(layer));
    return blocks.map(({ element, text }) => ({ element, label: text, parts: [text] }));
  }

  /** The texts that the field itself shows. */
  shown() {
    const layers = this.layers();
    /** @param {Element} element */
    const skips = element =>
      layers.includes(element) ||
      (element.matches('label, legend') && !contains(element, this.trigger)) ||
      (roleOf(element) === 'listbox' && this.controlled().some(list => contains(list, element)));
    const inputs = [this.box, ...descendantsOf(this.box).elements].filter(field => field instanceof HTMLInputElement);
    const typed = inputs.filter(input => /^(text|search)$/.test(input.type) && isSeen(input));
    return {
      texts: blocksOf(this.box, skips).map(block => block.text),
      typed: typed.flatMap(input => collapse(input.value) || []),
    };
  }
}
