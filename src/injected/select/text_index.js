// Finds text in time linear in the page: all of it goes into one string, and each element knows
// its span of that string.
import { INVISIBLE, isInWord, ODD_SPACE, QUALITY } from '../dom/strings.js';
import { rootOf, shadowOf } from '../dom/tree.js';
import { isRendered } from '../visible/visibility.js';
import { walk } from '../visible/walk.js';

const WORD_BREAKING = new Set([
  'address',
  'article',
  'aside',
  'blockquote',
  'br',
  'button',
  'dd',
  'div',
  'dt',
  'figcaption',
  'footer',
  'form',
  'h1',
  'h2',
  'h3',
  'h4',
  'h5',
  'h6',
  'header',
  'li',
  'nav',
  'option',
  'p',
  'pre',
  'section',
  'td',
  'th',
]);
/** Where a style sets words apart that the markup does not. It matches a space, and nothing. */
const SOFT_BREAK = '\n';
const MOST_GENERATED = 40;
/** Ends a run of text, so that no match goes across. */
const HARD_BREAK = '\0';

/**
 * @typedef {{element: Element, parent: Span | null, start: number, end: number, host: Span | null}} Span A filled
 *   slot has a `host`, which is where the markup has its content.
 * @typedef {{text: string, pieces: {start: number, span: Span, isGenerated: boolean}[]}} TextIndex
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
  const append = (raw, span, isGenerated = false) => {
    let piece = /[^ -~]| {2}/.test(raw) ? raw.replace(INVISIBLE, '').replace(ODD_SPACE, ' ') : raw;
    if (endsInSpace && piece[0] === ' ') piece = piece.slice(1);
    if (!piece) return;
    pieces.push({ start: text.length, span, isGenerated });
    text += piece;
    endsInSpace = piece.endsWith(' ');
    endsInBreak = false;
  };
  /**
   * @param {Element} element
   * @param {Span | null} parent
   */
  const breakAt = (element, parent) => {
    if (!parent || endsInSpace) return;
    if (WORD_BREAKING.has(element.localName)) append(' ', parent);
    else if (!endsInBreak && getComputedStyle(element).display !== 'inline')
      [text, endsInBreak] = [text + SOFT_BREAK, true];
  };

  // What is hidden comes last and apart, so that it is no part of the visible text around it.
  const tops = [scope];
  for (const top of tops) {
    /** @type {Span | null} */
    let current = null;
    walk(top, 'hidden', {
      text: (raw, _, isGenerated) => void (current && append(raw, current, isGenerated)),
      element({ element }) {
        const parent = current;
        if (
          parent &&
          top === scope &&
          (element.firstChild || shadowOf(element)) &&
          !isRendered(element) &&
          isRendered(parent.element)
        ) {
          tops.push(element);
          return false;
        }
        breakAt(element, parent);
        const span = (current = { element, parent, start: text.length, end: 0, host: hostSpanOf(element, parent) });
        if (element instanceof HTMLInputElement && ['button', 'submit', 'reset'].includes(element.type))
          append(element.value, span);
        return () => {
          span.end = text.length;
          breakAt(element, (current = parent));
        };
      },
    });
    [text, endsInSpace] = [text + HARD_BREAK, true];
  }
  return { text, pieces };
}

/**
 * For a filled slot, the span of its host, or else the outermost one if the host is outside the scope.
 * @param {Element} element
 * @param {Span | null} span
 */
function hostSpanOf(element, span) {
  const root = element instanceof HTMLSlotElement && element.assignedNodes().length ? rootOf(element) : null;
  if (!(root instanceof ShadowRoot)) return null;
  while (span?.parent && span.element !== root.host) span = span.parent;
  return span;
}

/**
 * Whether a match is all of a span's text but for what CSS adds, such as the star after a required field's label.
 * @param {TextIndex} index
 * @param {number} first The piece in which the match begins.
 * @param {Span} span
 * @param {number} start
 * @param {number} end
 */
function isAllButGenerated({ text, pieces }, first, span, start, end) {
  if (span.end - span.start > end - start + MOST_GENERATED) return false;
  while (first > 0 && pieces[first].start > span.start) first--;
  for (let at = first; pieces[at]?.start < span.end; at++) {
    const [from, to] = [pieces[at].start, Math.min(pieces[at + 1]?.start ?? Infinity, span.end)];
    const outside = text.slice(from, Math.min(to, start)) + text.slice(Math.max(from, end), to);
    if (!pieces[at].isGenerated && /\S/.test(outside)) return false;
  }
  return true;
}

/**
 * The elements whose whole text passes a test.
 * @param {TextIndex} index
 * @param {(text: string) => boolean} test
 * @param {(element: Element) => boolean} accept
 */
export function elementsWithText({ text, pieces }, test, accept) {
  /** @type {Set<Span>} */
  const spans = new Set();
  for (const piece of pieces) {
    for (let span = /** @type {Span | null} */ (piece.span); span && !spans.has(span); span = span.parent)
      spans.add(span);
  }
  const own = [...spans].filter(span => !span.host && accept(span.element));
  return own
    .filter(({ start, end }) => test(text.slice(start, end).replaceAll(SOFT_BREAK, ' ').trim()))
    .map(span => span.element);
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
  const pattern = [...wanted]
    .map(letter => {
      const alike = [` ${SOFT_BREAK}`, "'‘’", '"“”'].find(letters => letters.includes(letter));
      return alike ? `[${alike}]` : letter.replace(/[\\^$.*+?()[\]{}|]/, '\\$&');
    })
    .join(`${SOFT_BREAK}?`);
  /** @param {string} words */
  const letters = words => words.replace(/\s/g, '');
  for (const match of text.matchAll(new RegExp(pattern, 'giu'))) {
    const end = match.index + match[0].length;
    while (piece + 1 < pieces.length && pieces[piece + 1].start <= match.index) piece++;
    /** @type {Span | null} */
    let span = pieces[piece]?.span ?? null;
    while (span && (span.end < end || span.host || !accept(span.element)))
      span = (span.end < end ? null : span.host) ?? span.parent;
    if (!span) continue;
    const whole =
      (span.end - span.start <= match[0].length + 4 && text.slice(span.start, span.end).trim() === match[0]) ||
      isAllButGenerated({ text, pieces }, piece, span, match.index, end);
    const isSameCase = letters(match[0]) === letters(wanted);
    const inWord = !whole && pieces[piece].start < match.index && isInWord(text, match.index);
    if (inWord && !isSameCase) continue;
    const quality =
      (whole ? 0 : QUALITY.partial) + (inWord ? QUALITY.inWord : 0) + (isSameCase ? 0 : QUALITY.otherCase);
    found.set(span.element, Math.min(quality, found.get(span.element) ?? quality));
  }
  return found;
}
