// The text that CSS puts before and after an element's own.
import { perCall } from '../dom/memo.js';
import { rulesOfKind, withoutPseudos } from '../dom/style_rules.js';
import { rootOf, shadowOf } from '../dom/tree.js';
import { counterText } from './counters.js';

/** Separators and the private code points of icon fonts say nothing. */
const TELLING = /[\p{L}\p{N}\p{Sc}\p{So}%*]/u;
const SIGN = /^[+−-] ?$/;
const PIECES = /(?:url|image-set|counters?)\((?:"(?:[^"\\]|\\.)*"|[^")])*\)|"((?:[^"\\]|\\.)*)"|\//g;

/**
 * The strings of a computed `content`, and those of its alternative text if it has one.
 * @param {string} content
 * @param {(call: string) => string} counted
 */
function partsOfContent(content, counted) {
  const parts = [''];
  for (const [piece, quoted] of /["(]/.test(content) ? content.matchAll(PIECES) : []) {
    if (piece === '/') parts.push('');
    else if (piece.startsWith('counter')) parts[parts.length - 1] += counted(piece);
    else if (quoted) parts[parts.length - 1] += quoted.replace(/\\a ?/g, ' ').replace(/\\(.)/g, '$1');
  }
  const [drawn, alternative] = parts.map(part => part.replace(/\p{Co}/gu, ''));
  return { drawn, alternative: /** @type {string | undefined} */ (alternative) };
}

/** @type {(element: Element, style: CSSStyleDeclaration) => boolean} */
const isInCode = (element, style) => element.closest('pre, code') !== null || /mono/i.test(style.fontFamily);

/**
 * @param {Element} element
 * @param {'::before' | '::after'} pseudo
 * @param {CSSStyleDeclaration} style The pseudo-element's.
 */
export function contentOfPseudo(element, pseudo, style) {
  // In code, a counter only numbers the lines.
  return partsOfContent(style.content, call => (isInCode(element, style) ? '' : counterText(call, element, pseudo)));
}

/**
 * Whether a plus or a minus marks a line of a diff or belongs to a number. Elsewhere it is a bullet or an icon.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style That of its `::before`.
 */
function takesSign(element, style) {
  if (element.closest('button, summary, [role=button]')) return false;
  const isItem = element.localName === 'li';
  return isInCode(element, style) || (!isItem && /^\s*\p{Sc}?\d/u.test(element.textContent));
}

const generatingRules = rulesOfKind((selector, rule) => {
  if (!selector.includes(':before') && !selector.includes(':after')) return null;
  const { content } = rule.style;
  const { drawn } = partsOfContent(content, () => '1');
  const mayTell = /attr\(|var\(/.test(content) || TELLING.test(drawn) || SIGN.test(drawn);
  return mayTell ? withoutPseudos(selector) : null;
});

const rulesIn = perCall((/** @type {Root} */ root) => {
  const { selectors, isComplete } = generatingRules(root);
  const stylesHost = selectors.some(selector => selector.includes(':host'));
  return { css: selectors.length ? `:is(${selectors.join()})` : '', isComplete, stylesHost };
});

/**
 * Asking for a pseudo-element's style costs more than all else that is read of an element, so the rules go first.
 * @param {Element} element
 * @param {boolean} isThorough Where rules cannot be read, any element with a class may have some, and not only an
 *   empty one.
 */
export function mayGenerate(element, isThorough) {
  const { css, isComplete } = rulesIn(rootOf(element));
  const shadow = shadowOf(element);
  return (
    (css !== '' && element.matches(css)) ||
    (shadow !== null && rulesIn(shadow).stylesHost) ||
    (!isComplete && (isThorough || !element.firstChild) && element.hasAttribute('class'))
  );
}

/**
 * @param {Element} element
 * @param {'::before' | '::after'} pseudo
 */
export function generatedText(element, pseudo) {
  const style = getComputedStyle(element, pseudo);
  const { drawn } = contentOfPseudo(element, pseudo, style);
  if (!TELLING.test(drawn) && !(pseudo === '::before' && SIGN.test(drawn) && takesSign(element, style))) return '';
  const isHidden =
    style.display === 'none' ||
    style.visibility !== 'visible' ||
    Number(style.opacity) < 0.03 ||
    parseFloat(style.fontSize) < 2 ||
    /^rgba\(.*, 0\)$/.test(style.color) ||
    /^matrix\(0, 0/.test(style.transform) ||
    (style.overflow !== 'visible' && Math.min(parseFloat(style.width), parseFloat(style.height)) <= 1) ||
    Math.min(parseFloat(style.left), parseFloat(style.textIndent)) < -999;
  if (isHidden) return '';
  const [margin, padding] =
    pseudo === '::before' ? [style.marginRight, style.paddingRight] : [style.marginLeft, style.paddingLeft];
  return style.display !== 'inline' || parseFloat(margin) + parseFloat(padding) >= 2 ? ` ${drawn} ` : drawn;
}
