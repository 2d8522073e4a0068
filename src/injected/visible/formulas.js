// A formula as one line. Read in the order of its places, a fraction would be two unrelated lines.
import { oncePerCall } from '../dom/memo.js';

const MAX_DEPTH = 32;

/** KaTeX and MathJax draw a formula with boxes, and put its MathML beside them. */
const formulas = oncePerCall(() => {
  /** @param {Element} math */
  const holderOf = math =>
    [math.parentElement, math.parentElement?.parentElement].find(
      outer =>
        outer?.childNodes.length === outer?.childElementCount &&
        outer?.querySelector(':scope > [aria-hidden=true]:not(math, :has(math))') &&
        outer.getElementsByTagName('math').length === 1,
    ) ?? math;
  return new Map([...document.getElementsByTagName('math')].map(math => [holderOf(math), math]));
});

/**
 * @param {Element} element
 * @returns {string}
 */
function written(element, depth = 0) {
  const tag = element.localName;
  if (/^(annotation|mphantom)/.test(tag) || depth > MAX_DEPTH) return '';
  if (!element.firstElementChild) return element.textContent.normalize('NFKC').replace(/[\u2061-\u2064]/g, '');
  const parts = [...element.children].map(child => written(child, depth + 1));
  const [a, b, c] = parts.map(part => (/^[\p{L}\p{N}.]*$/u.test(part) ? part : `(${part})`));
  const forms = {
    mfrac: `${a}/${b}`,
    msqrt: `√(${parts.join('')})`,
    mroot: `${a}^(1/${b})`,
    msup: `${parts[0]}^(${parts[1]})`,
    mover: `${parts[0]}^(${parts[1]})`,
    msub: `${parts[0]}_(${parts[1]})`,
    munder: `${parts[0]}_(${parts[1]})`,
    mtable: parts.join('; '),
    mtr: parts.join(', '),
  };
  if (c !== undefined && /^m(subsup|underover)$/.test(tag)) return `${parts[0]}_(${parts[1]})^(${parts[2]})`;
  return Object.hasOwn(forms, tag) ? Reflect.get(forms, tag) : parts.join('');
}

/**
 * The formula that an element draws, if it draws one.
 * @param {Element} element
 */
export function formulaOf(element) {
  const math = formulas().size ? formulas().get(element) : undefined;
  return math ? written(math) : null;
}
