// Finds the options that a field has opened, which may be drawn anywhere in the page.
import { roleOf } from '../aria/roles.js';
import { ariaOf } from '../dom/aria_attributes.js';
import { closest, contains, renderedParentOf, rootOf } from '../dom/tree.js';
import { isSeen } from '../visible/sight.js';
import { blocksOf, choiceOf, optionsIn } from './options.js';

/** @typedef {import('./options.js').Choice} Choice */

const FIELDS = 'input:not([type=hidden], [aria-hidden=true]), textarea, [role=combobox]';
const MAX_BOX_HEIGHT = 160;
const MAX_CLIMB = 5;
const NEAR_PX = 60;

/**
 * What a person would call the field. An input is often a small part of it, beside the chosen values.
 * @param {Element} trigger
 */
function boxOf(trigger) {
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

export class Popup {
  /** @param {Element} trigger */
  constructor(trigger) {
    this.trigger = trigger;
    this.box = boxOf(trigger);
    this.others = new Set(this.isExpanded() ? [] : optionsIn(document));
    /** In a list whose options have roles, other words only say that there are none. */
    this.hasRoles = false;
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
    // The rows and the words of a dialog, such as a calendar, are no options.
    const isDialog = this.trigger.ariaHasPopup === 'dialog';
    const named = this.controlled()
      .flatMap(optionsIn)
      .filter(option => !isDialog || roleOf(option) !== 'row');
    const options = named.length
      ? named
      : optionsIn(document).filter(option => !this.others.has(option) && roleOf(option) !== 'row');
    this.hasRoles ||= options.length > 0;
    if (this.hasRoles || isDialog) return [...new Set(options)].map(choiceOf);
    const blocks = this.layers().flatMap(layer => blocksOf(layer));
    return blocks.map(({ element, text }) => ({ element, label: text, parts: [text] }));
  }
}
