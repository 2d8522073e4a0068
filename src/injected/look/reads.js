// Reading one element.
import { controlMeant, valueOf } from '../act/fields.js';
import { gapAround, Prose } from '../visible/prose.js';
import { renderedChildrenOf, shadowOf, walk } from '../dom/tree.js';

/**
 * The text as rendered. `innerText` leaves out shadow roots, so those are pieced together here.
 * @param {Element} element
 */
export function renderedText(element) {
  const composed = (/** @type {Element} */ inner) => shadowOf(inner) !== null || inner instanceof HTMLSlotElement;
  /** The elements that `innerText` would get wrong. @type {Set<Node>} */
  const pieced = new Set();
  for (const inner of [element, ...walk(element).elements].filter(composed)) {
    for (let node = /** @type {Node | null} */ (inner); node && !pieced.has(node); node = node.parentNode) pieced.add(node);
  }
  /** @param {Element} whole */
  const plainText = whole => whole instanceof HTMLElement ? whole.innerText : whole.textContent ?? '';
  if (!pieced.has(element)) return plainText(element).trim();

  const prose = new Prose();
  /** A string is the gap that ends an element. @type {(Node | string)[]} */
  const pending = [element];
  for (let node; (node = pending.pop()) !== undefined;) {
    if (typeof node === 'string') prose.separate(node);
    if (node instanceof Text) prose.flow(node.data);
    if (!(node instanceof Element)) continue;
    const { display, visibility } = getComputedStyle(node);
    if (node !== element && (display === 'none' || visibility !== 'visible')) continue;
    const gap = gapAround(node, display);
    prose.separate(gap);
    pending.push(gap);
    if (!pieced.has(node)) prose.append(plainText(node));
    else for (const child of renderedChildrenOf(node).reverse()) pending.push(child);
  }
  return prose.text.trim();
}

/**
 * Whether a closed root that nobody has looked for yet may add to an element's text: there is a
 * custom element in it, or an empty one that has a size.
 * @param {Element} element
 */
export function mayHideText(element) {
  return [element, ...walk(element).elements].some(inner => !shadowOf(inner)
    && (inner.localName.includes('-') || (!inner.firstChild && inner.matches('div, span, p, section') && inner.getBoundingClientRect().height > 0)));
}

/**
 * @param {Element} element
 * @returns {Outcome}
 */
export function readValue(element) {
  const hasValue = (/** @type {Element} */ candidate) => candidate.matches('input, textarea, select, output, option, button, progress, meter');
  const control = valueOf(element) === null ? controlMeant(element, hasValue) : element;
  if (!control) return { refused: 'has no value; use get_text' };
  if (control instanceof HTMLSelectElement && control.multiple) return { done: [...control.selectedOptions].map(option => option.value) };
  return { done: hasValue(control) && 'value' in control ? String(control.value) : valueOf(control) };
}
