// Reads what a field that opens a list shows as chosen.
import { isWidgetRole, roleOf } from '../aria/roles.js';
import { collapse } from '../dom/strings.js';
import { closest, contains, descendantsOf, renderedParentOf } from '../dom/tree.js';
import { isSeen } from '../visible/sight.js';
import { blocksOf } from './options.js';

/** @typedef {{element: Element, text: string}} Piece */

/** @param {string} text */
const wordsOf = text =>
  ` ${text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, ' ')
    .trim()} `;

export class Shown {
  /** @param {import('./popup.js').Popup} popup */
  constructor(popup) {
    const { box, trigger } = popup;
    const [layers, lists] = [popup.layers(), popup.controlled()];
    /** @param {Element} element */
    const skips = element =>
      layers.includes(element) ||
      (element.matches('label, legend') && !contains(element, trigger)) ||
      (roleOf(element) === 'listbox' && lists.some(list => contains(list, element)));
    this.box = box;
    /** @type {Piece[]} */
    this.pieces = blocksOf(box, skips);
    const inputs = [box, ...descendantsOf(box).elements].filter(field => field instanceof HTMLInputElement);
    this.typed = inputs.flatMap(
      input => (/^(text|search)$/.test(input.type) && isSeen(input) && collapse(input.value)) || [],
    );
  }

  texts() {
    return [...this.pieces.map(piece => piece.text), ...this.typed];
  }

  /**
   * Whether it has that label as a value of its own, and not merely as what someone has typed.
   * @param {string} label
   */
  has(label) {
    return this.pieces.some(({ text }) =>
      [text, ...text.split(/, ?/)].some(part => part.toLowerCase() === label.toLowerCase()),
    );
  }

  /**
   * After a click on an option, it suffices that a new text has its label in it.
   * @param {string} label
   * @param {Shown} before
   */
  hasTaken(label, before) {
    const news = this.texts().filter(text => !before.texts().includes(text));
    return (
      this.has(label) ||
      this.typed.some(text => text.toLowerCase() === label.toLowerCase()) ||
      news.some(text => /\S/.test(wordsOf(label)) && wordsOf(text).includes(wordsOf(label)))
    );
  }

  /**
   * The values from before that it still shows beside the wanted ones. They are drawn as those are.
   * @param {string[]} labels
   * @param {Shown} before
   * @returns {Piece[]}
   */
  others(labels, before) {
    const isWanted = (/** @type {string} */ text) => labels.some(label => label.toLowerCase() === text.toLowerCase());
    const parts = this.pieces.flatMap(piece =>
      isWanted(piece.text) ? piece : piece.text.split(/, ?/).flatMap(text => (text ? { ...piece, text } : [])),
    );
    const kindOf = (/** @type {Piece} */ { element }) => `${element.localName} ${element.classList[0]}`;
    const kinds = new Set(parts.filter(part => isWanted(part.text)).map(kindOf));
    const isPartOfWanted = (/** @type {string} */ text) => labels.some(label => wordsOf(label).includes(wordsOf(text)));
    return parts.filter(part => kinds.has(kindOf(part)) && !isPartOfWanted(part.text) && before.has(part.text));
  }

  /**
   * The cross on a value's chip, if it has one.
   * @param {Piece} piece
   */
  removerOf({ element, text }) {
    /** @param {Element} outer */
    const holdsMore = outer =>
      contains(outer, this.box) || this.pieces.some(other => other.text !== text && contains(outer, other.element));
    if (holdsMore(element)) return undefined;
    const chip = closest(element, outer => holdsMore(renderedParentOf(outer) ?? this.box)) ?? element;
    const inside = descendantsOf(chip).elements.filter(inner => !contains(inner, element) && isSeen(inner));
    return (
      inside.findLast(inner => isWidgetRole(roleOf(inner)) && inner.localName !== 'input') ??
      inside.findLast(inner => inner.matches('svg, i'))
    );
  }
}
