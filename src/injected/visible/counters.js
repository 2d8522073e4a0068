// The values of CSS counters, which no API gives. They number clauses, steps and figures.
import { oncePerCall, perCall } from '../dom/memo.js';
import { rulesOfKind, withoutPseudos } from '../dom/style_rules.js';
import { renderedChildrenOf, rootOf } from '../dom/tree.js';

/** @typedef {{name: string, value: number, scope: Element | null}} Counter It ends where its scope does. */

const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});

const countingRules = rulesOfKind((selector, { style }) =>
  style.counterReset || style.counterIncrement || style.counterSet || style.content.includes('counter')
    ? withoutPseudos(selector)
    : null,
);

const countingSelector = perCall((/** @type {Root} */ root) => {
  const { selectors, isComplete } = countingRules(root);
  return isComplete ? `:is(${[...selectors, '[style*=counter]'].join()})` : '*';
});

/** @param {string} list Such as `a 1 b 0`. */
function pairsOf(list) {
  return [...list.matchAll(/(\S+) (-?\d+)/g)].map(([, name, value]) => ({ name, value: Number(value) }));
}

/** For each element that shows a counter, all counters as its `::before` and its `::after` find them. */
const countersByPlace = oncePerCall(() => {
  const shown = { '::before': new Map(), '::after': new Map() };
  /** @type {Counter[]} */
  const counters = [];
  /**
   * @param {{counterReset: string, counterIncrement: string, counterSet: string}} style
   * @param {Element | null} scope
   */
  function apply(style, scope) {
    /** @type {(name: string, mustBeNew?: boolean) => Counter} */
    const counterOf = (name, mustBeNew) => {
      const known = counters.findLast(counter => counter.name === name);
      return known && (!mustBeNew || known.scope === scope)
        ? known
        : counters[counters.push({ name, value: 0, scope }) - 1];
    };
    for (const { name, value } of pairsOf(style.counterReset)) counterOf(name, true).value = value;
    for (const { name, value } of pairsOf(style.counterIncrement)) counterOf(name).value += value;
    for (const { name, value } of pairsOf(style.counterSet)) counterOf(name).value = value;
  }
  /**
   * @param {Element} element
   * @param {'::before' | '::after'} pseudo
   */
  function visitPseudo(element, pseudo) {
    const style = getComputedStyle(element, pseudo);
    if (style.content === 'none' || style.display === 'none') return;
    apply(style, element);
    if (style.content.includes('counter'))
      shown[pseudo].set(
        element,
        counters.map(counter => ({ ...counter })),
      );
  }

  /** @type {(() => void)[]} */
  const pending = [];
  /**
   * @param {Element} element
   * @param {Element | null} parent
   */
  function visit(element, parent) {
    const counts = element.matches(countingSelector(rootOf(element)));
    if (!element.checkVisibility() && getComputedStyle(element).display !== 'contents') return;
    if (counts) apply(getComputedStyle(element), parent);
    // Lists count their items without being told to.
    if (element.localName === 'li')
      apply({ counterReset: '', counterIncrement: 'list-item 1', counterSet: '' }, parent);
    if (element.matches('ol, ul'))
      counters.push({ name: 'list-item', value: Number(element.getAttribute('start') ?? 1) - 1, scope: element });
    if (counts) visitPseudo(element, '::before');
    pending.push(() => {
      if (counts) visitPseudo(element, '::after');
      while (counters.at(-1)?.scope === element) counters.pop();
    });
    for (const child of renderedChildrenOf(element).reverse())
      if (child instanceof Element) pending.push(() => visit(child, element));
  }
  visit(document.documentElement, null);
  while (pending.length) pending.pop()?.();
  return shown;
});

/**
 * @param {number} value
 * @param {string} style
 * @returns {string}
 */
function written(value, style) {
  let [text, rest] = ['', value];
  if (/roman$/.test(style) && value < 4000) {
    for (const [letters, worth] of ROMAN) for (; rest >= worth; rest -= worth) text += letters;
  } else if (/(alpha|latin)$/.test(style)) {
    for (; rest > 0; rest = Math.floor((rest - 1) / 26)) text = String.fromCharCode(97 + ((rest - 1) % 26)) + text;
  }
  if (/^(none|disc|circle|square)$/.test(style)) return '';
  text ||= String(value).padStart(style === 'decimal-leading-zero' ? 2 : 1, '0');
  return style.startsWith('upper') ? text.toUpperCase() : text;
}

/**
 * What a `counter(…)` or `counters(…)` of a pseudo-element shows.
 * @param {string} call
 * @param {Element} element
 * @param {'::before' | '::after'} pseudo
 */
export function counterText(call, element, pseudo) {
  const [, name, separator, style = ''] = call.match(/\(([^,)]+)(?:, "(.*)")?(?:, ([^)]+))?\)/) ?? [];
  /** @type {Counter[]} */
  const counters = countersByPlace()[pseudo].get(element) ?? [];
  const values = counters.filter(counter => counter.name === name).map(counter => written(counter.value, style));
  return (separator === undefined ? values.at(-1) : values.join(separator)) ?? written(0, style);
}
