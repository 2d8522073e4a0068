// Finds the style rules of one kind, which is far cheaper than asking each element for its style.
import { perCall } from './memo.js';

/**
 * @callback Pick
 * @param {string} selector A rule's whole selector, also if the rule is nested.
 * @param {CSSStyleRule} rule
 * @returns {string | null} What to keep of a rule of the kind.
 */

/**
 * @param {CSSRuleList} rules
 * @param {string} outer The selector that nested rules stand in.
 * @param {Pick} pick
 * @param {string[]} picked
 */
function gather(rules, outer, pick, picked) {
  for (let index = 0; index < rules.length; index++) {
    const rule = /** @type {any} */ (rules[index]);
    if (rule instanceof CSSMediaRule && !matchMedia(rule.conditionText).matches) continue;
    const written = rule instanceof CSSStyleRule ? rule.selectorText : null;
    const selector = written?.replaceAll('&', `:is(${outer})`) ?? outer;
    const kept = 'style' in rule ? pick(selector, rule) : null;
    if (kept) picked.push(kept);
    const inner = rule instanceof CSSImportRule ? rule.styleSheet?.cssRules : rule.cssRules;
    if (inner?.length) gather(inner, selector, pick, picked);
  }
  return picked;
}

/**
 * @param {Pick} pick
 * @returns {(root: Root) => {selectors: string[], isComplete: boolean}} Another origin's sheet cannot be read.
 */
export function rulesOfKind(pick) {
  /** @type {WeakMap<CSSStyleSheet, {signature: string, selectors: string[]}>} */
  const sheets = new WeakMap();
  /** @param {CSSStyleSheet} sheet */
  function selectorsOf(sheet) {
    try {
      const signature = `${sheet.cssRules.length} ${innerWidth}`;
      let known = sheets.get(sheet);
      if (known?.signature !== signature)
        sheets.set(sheet, (known = { signature, selectors: gather(sheet.cssRules, ':root', pick, []) }));
      return known.selectors;
    } catch {
      return null;
    }
  }
  return perCall((/** @type {Root} */ root) => {
    const lists = [...root.styleSheets, ...root.adoptedStyleSheets].map(selectorsOf);
    return { selectors: lists.flatMap(list => list ?? []), isComplete: !lists.includes(null) };
  });
}

/**
 * Makes a selector match the elements whose `::before` or `::after` it names.
 * @param {string} selector
 */
export function withoutPseudos(selector) {
  return selector.replace(/(?<!\\)::?(before|after)\b/g, ':is(*)');
}
