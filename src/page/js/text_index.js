// Finds text in time linear in the page: all of it goes into one string, and each element knows
// its span of that string.
import { shadowOf } from './tree.js';

const TEXTLESS = new Set(['head', 'script', 'style', 'noscript', 'template', 'title', 'desc', 'iframe']);
const WORD_BREAKING = new Set(['address', 'article', 'aside', 'blockquote', 'br', 'button', 'dd', 'div', 'dt', 'figcaption',
  'footer', 'form', 'h1', 'h2', 'h3', 'h4', 'h5', 'h6', 'header', 'li', 'nav', 'option', 'p', 'pre', 'section', 'td', 'th']);

/**
 * @typedef {{element: Element, parent: Span | null, start: number, end: number}} Span
 * @typedef {{text: string, pieces: {start: number, span: Span}[]}} TextIndex
 */

/**
 * @param {Element} scope
 * @returns {TextIndex}
 */
export function indexText(scope) {
  /** @type {TextIndex['pieces']} */
  const pieces = [];
  let text = '';
  let endsInSpace = true;
  /**
   * @param {string} raw
   * @param {Span} span
   */
  const append = (raw, span) => {
    let piece = raw.replace(/[\u200b\u00ad]/g, '').replace(/\s+/g, ' ');
    if (endsInSpace && piece[0] === ' ') piece = piece.slice(1);
    if (!piece) return;
    pieces.push({ start: text.length, span });
    text += piece;
    endsInSpace = piece.endsWith(' ');
  };
  /** @type {{span: Span, next: Node | null, thenLight: boolean}[]} */
  const open = [];
  /**
   * @param {Element} element
   * @param {Span | null} parent
   */
  const enter = (element, parent) => {
    if (parent && !endsInSpace && WORD_BREAKING.has(element.localName)) append(' ', parent);
    const span = { element, parent, start: text.length, end: 0 };
    if (element instanceof HTMLInputElement && ['button', 'submit', 'reset'].includes(element.type)) append(element.value, span);
    const shadow = shadowOf(element);
    open.push({ span, next: (shadow ?? element).firstChild, thenLight: shadow !== null });
  };

  enter(scope, null);
  while (open.length) {
    const top = open[open.length - 1];
    const { span, next } = top;
    if (next) {
      top.next = next.nextSibling;
      if (next instanceof Text) append(next.data, span);
      else if (next instanceof Element && !TEXTLESS.has(next.localName)) enter(next, span);
    } else if (top.thenLight) {
      top.next = span.element.firstChild;
      top.thenLight = false;
    } else {
      span.end = text.length;
      open.pop();
      if (span.parent && !endsInSpace && WORD_BREAKING.has(span.element.localName)) append(' ', span.parent);
    }
  }
  return { text, pieces };
}

/**
 * For each place where the text stands, in any letter case, the innermost accepted element around it.
 * @param {TextIndex} index
 * @param {string} wanted
 * @param {(element: Element) => boolean} accept
 * @returns {Map<Element, number>} The quality of each, as `matchQuality` counts it.
 */
export function findText({ text, pieces }, wanted, accept) {
  const found = new Map();
  let piece = 0;
  for (const match of text.matchAll(new RegExp(wanted.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'giu'))) {
    const end = match.index + match[0].length;
    while (piece + 1 < pieces.length && pieces[piece + 1].start <= match.index) piece++;
    /** @type {Span | null} */
    let span = pieces[piece]?.span ?? null;
    while (span && (span.end < end || !accept(span.element))) span = span.parent;
    if (!span) continue;
    const whole = span.end - span.start <= match[0].length + 2 && text.slice(span.start, span.end).trim() === match[0];
    const quality = (whole ? 0 : 1) + (match[0] === wanted ? 0 : 2);
    found.set(span.element, Math.min(quality, found.get(span.element) ?? quality));
  }
  return found;
}
