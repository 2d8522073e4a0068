// Elements that the page's styles show only while the pointer is near.
import { closest, rootOf } from '../dom/tree.js';

/** @type {WeakMap<CSSStyleSheet, {ruleCount: number, selectors: string[]}>} */
const sheets = new WeakMap();

/**
 * The selectors of the rules that show something on hover, with the hover taken out.
 * @param {CSSRuleList} rules
 * @param {string} outer The selector that nested rules stand in.
 * @returns {string[]}
 */
function revealingSelectors(rules, outer) {
  return [...rules].flatMap(rule => {
    if (rule instanceof CSSMediaRule && !matchMedia(rule.conditionText).matches) return [];
    const own = rule instanceof CSSStyleRule ? rule.selectorText.replaceAll('&', `:is(${outer})`) : outer;
    const inner =
      'cssRules' in rule && rule.cssRules instanceof CSSRuleList ? revealingSelectors(rule.cssRules, own) : [];
    if (!own.includes(':hover') || !('style' in rule)) return inner;
    const { display, visibility, opacity } = /** @type {CSSStyleDeclaration} */ (rule.style);
    const hides = display === 'none' || visibility === 'hidden' || opacity === '0';
    const reveals = own.includes(':not(:hover)') ? hides : !hides && Boolean(display || visibility || opacity);
    // A class may have `\:hover` in its name.
    return reveals ? [own.replace(/:not\(:hover\)|(?<!\\):hover/g, ':is(*)'), ...inner] : inner;
  });
}

/** @param {CSSStyleSheet} sheet */
function selectorsOf(sheet) {
  try {
    let known = sheets.get(sheet);
    if (known?.ruleCount !== sheet.cssRules.length) {
      known = { ruleCount: sheet.cssRules.length, selectors: revealingSelectors(sheet.cssRules, ':root') };
      sheets.set(sheet, known);
    }
    return known.selectors;
  } catch {
    // Another origin's sheet cannot be read.
    return [];
  }
}

/**
 * The rule by which a hover would show a hidden element, if there is one.
 * @param {Element} element
 */
export function hoverRuleFor(element) {
  const root = rootOf(element);
  for (const sheet of [...root.styleSheets, ...root.adoptedStyleSheets]) {
    const rule = selectorsOf(sheet).find(selector => element.matches(`:is(${selector})`));
    if (rule) return rule;
  }
  return null;
}

/**
 * Where to rest the pointer so that a hidden element, or the menu that it is in, appears.
 * @param {Element} element
 * @param {(element: Element) => boolean} isShown
 */
export function hoverTriggerOf(element, isShown) {
  /** @type {Element} */
  let outermost = element;
  const shown = closest(element, outer => isShown(outer) || !(outermost = outer));
  const rule = shown && hoverRuleFor(outermost);
  if (!rule) return null;
  return /:is\(\*\)[^\s,]*\s*[+~]/.test(rule) ? outermost.previousElementSibling : shown;
}
