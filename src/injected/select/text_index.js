// Finds text in time linear in the page: all of it goes into one string, and each element knows
// its span of that string.
import { ODD_SPACE } from '../dom/strings.js';
import { shadowOf } from '../dom/tree.js';
import { isRendered } from '../visible/visibility.js';

const TEXTLESS = new Set(['head', 'script', 'style', 'noscript', 'template', 'title', 'desc', 'iframe']);
const WORD_BREAKING = new Set(['address', 'article', 'aside', 'blockquote', 'br', 'button', 'dd', 'div', 'dt', 'figcaption',
  'footer', 'form', 'h1', 'h2', 'h3', 'h4', 'h5', 'h6', 'header', 'li', 'nav', 'option', 'p', 'pre', 'section', 'td', 'th']);
/** Where a style sets words apart that the markup does not. It matches a space, and nothing. */
const SOFT_BREAK = '\n';
/** Ends a run of text, so that no match goes across. */
const HARD_BREAK = '\0';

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
  let endsInBreak = false;
  /**
   * @param {string} raw
   * @param {Span} span
   */
  const append = (raw, span) => {
    let piece = /[^ -~]| {2}/.test(raw) ? raw.replace(/[\u200b\u00ad]/g, '').replace(ODD_SPACE, ' ') : raw;
    if (endsInSpace && piece[0] === ' ') piece = piece.slice(1);
    if (!piece) return;
    pieces.push({ start: text.length, span });
    text += piece;
    endsInSpace = piece.endsWith(' ');
    endsInBreak = false;
  };
  /** @type {{span: Span, next: Node | null, thenLight: boolean}[]} */
  const open = [];
  /**
   * @param {Element} element
   * @param {Span | null} parent
   */
  const breakAt = (element, parent) => {
    if (!parent || endsInSpace) return;
    if (WORD_BREAKING.has(element.localName)) append(' ', parent);
    else if (!endsInBreak && getComputedStyle(element).display !== 'inline') [text, endsInBreak] = [text + SOFT_BREAK, true];
  };
  /**
   * @param {Element} element
   * @param {Span | null} parent
   */
  const enter = (element, parent) => {
    breakAt(element, parent);
    const span = { element, parent, start: text.length, end: 0 };
    if (element.localName === 'input' && element instanceof HTMLInputElement && ['button', 'submit', 'reset'].includes(element.type)) append(element.value, span);
    const shadow = shadowOf(element);
    open.push({ span, next: (shadow ?? element).firstChild, thenLight: shadow !== null });
  };

  // What is hidden comes last and apart, so that it is no part of the visible text around it.
  const tops = [scope];
  for (const top of tops) {
    enter(top, null);
    while (open.length) {
      const innermost = open[open.length - 1];
      const { span, next } = innermost;
      if (next) {
        innermost.next = next.nextSibling;
        if (next instanceof Text) append(next.data, span);
        else if (!(next instanceof Element) || TEXTLESS.has(next.localName)) continue;
        else if (top === scope && next.firstChild && !isRendered(next) && isRendered(span.element)) tops.push(next);
        else enter(next, span);
      } else if (innermost.thenLight) {
        innermost.next = span.element.firstChild;
        innermost.thenLight = false;
      } else {
        span.end = text.length;
        open.pop();
        breakAt(span.element, span.parent);
      }
    }
    [text, endsInSpace] = [text + HARD_BREAK, true];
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
  const pattern = [...wanted].map(letter => {
    const alike = [` ${SOFT_BREAK}`, '\'‘’', '"“”'].find(letters => letters.includes(letter));
    return alike ? `[${alike}]` : letter.replace(/[\\^$.*+?()[\]{}|]/, '\\$&');
  }).join(`${SOFT_BREAK}?`);
  /** @param {string} words */
  const letters = words => words.replace(/\s/g, '');
  for (const match of text.matchAll(new RegExp(pattern, 'giu'))) {
    const end = match.index + match[0].length;
    while (piece + 1 < pieces.length && pieces[piece + 1].start <= match.index) piece++;
    /** @type {Span | null} */
    let span = pieces[piece]?.span ?? null;
    while (span && (span.end < end || !accept(span.element))) span = span.parent;
    if (!span) continue;
    const whole = span.end - span.start <= match[0].length + 4 && text.slice(span.start, span.end).trim() === match[0];
    const quality = (whole ? 0 : 1) + (letters(match[0]) === letters(wanted) ? 0 : 2);
    found.set(span.element, Math.min(quality, found.get(span.element) ?? quality));
  }
  return found;
}
