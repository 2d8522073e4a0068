// Reading one element.
import { controlMeant, valueOf } from './fields.js';
import { renderedChildrenOf, shadowOf, walk } from './tree.js';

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

  let text = '';
  /** The space or line break that is due if more text follows. */
  let gap = '';
  /** @param {string} piece */
  const append = piece => {
    if (piece) [text, gap] = [text + gap + piece, ''];
  };
  /** A null ends a block. @type {(Node | null)[]} */
  const pending = [element];
  for (let node; (node = pending.pop()) !== undefined;) {
    if (node === null) gap = '\n';
    if (node instanceof Text) {
      if (/^[ \t\r\n]/.test(node.data)) gap ||= ' ';
      append(node.data.replace(/[ \t\r\n]+/g, ' ').replace(/^ | $/g, ''));
      if (/[ \t\r\n]$/.test(node.data)) gap ||= ' ';
    }
    if (!(node instanceof Element)) continue;
    const { display, visibility } = getComputedStyle(node);
    if (node !== element && (display === 'none' || visibility !== 'visible')) continue;
    if (node.localName === 'br' || !/^inline|^contents/.test(display)) {
      gap = '\n';
      pending.push(null);
    }
    if (!pieced.has(node)) append(plainText(node));
    else for (const child of renderedChildrenOf(node).reverse()) pending.push(child);
  }
  return text.trim();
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
