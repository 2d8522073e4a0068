// Elements that the page's styles show only while the pointer is near.
import { rulesOfKind } from '../dom/style_rules.js';
import { closest, rootOf } from '../dom/tree.js';

/** The selectors of the rules that show something on hover, with the hover taken out. */
const revealingRules = rulesOfKind((selector, rule) => {
  if (!selector.includes(':hover')) return null;
  const { display, visibility, opacity } = rule.style;
  const hides = display === 'none' || visibility === 'hidden' || opacity === '0';
  const reveals = selector.includes(':not(:hover)') ? hides : !hides && Boolean(display || visibility || opacity);
  // A class may have `\:hover` in its name.
  return reveals ? selector.replace(/:not\(:hover\)|(?<!\\):hover/g, ':is(*)') : null;
});

/**
 * The rule by which a hover would show a hidden element, if there is one.
 * @param {Element} element
 */
export function hoverRuleFor(element) {
  return revealingRules(rootOf(element)).selectors.find(selector => element.matches(`:is(${selector})`)) ?? null;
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
