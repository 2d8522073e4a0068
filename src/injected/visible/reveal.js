// Sections that stay transparent until they are scrolled to. Only a scroll tells them from text that is hidden for good.
import { forgetAnswers } from '../dom/memo.js';
import { keepingScroll, nextPaint, runsScripts } from '../dom/scrolling.js';

/** Scroll handlers are often throttled. */
const REACTION_MS = 200;
const MOST_MS = 3000;
const FAINTEST_OPACITY = 0.03;

/** Whether each that has been tried has appeared. @type {WeakMap<Element, boolean>} */
const tried = new WeakMap();
/** @type {Set<Element> | null} */
let untried = null;

/** @param {{top: number, bottom: number}} box */
const isOutOfView = box => box.top > innerHeight * 0.7 || box.bottom < 0;

/** @param {Element} element */
function isFadingIn(element) {
  return element
    .getAnimations()
    .some(
      ({ playState, effect }) =>
        playState === 'running' &&
        effect instanceof KeyframeEffect &&
        effect
          .getKeyframes()
          .some(({ opacity, computedOffset }) => computedOffset === 1 && Number(opacity) >= FAINTEST_OPACITY),
    );
}

/**
 * One that is fading in counts as shown.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
export function isTransparent(element, { opacity, filter }) {
  return (Number(opacity) < FAINTEST_OPACITY || filter.includes('opacity(0)')) && !isFadingIn(element);
}

/**
 * Some fade out again when they leave the view.
 * @param {Element} element
 * @param {{top: number, bottom: number}} box
 */
export function isRevealed(element, box) {
  return tried.get(element) === true && isOutOfView(box);
}

/**
 * @param {Element} element
 * @param {string} position
 * @param {{top: number, bottom: number}} box
 */
export function noteTransparent(element, position, box) {
  const isInFlow = position === 'static' || position === 'relative';
  if (untried && isInFlow && isOutOfView(box) && !tried.has(element) && /\S/.test(element.textContent))
    untried.add(element);
}

/** @param {Element} element */
const hasAppeared = element => !isTransparent(element, getComputedStyle(element));

/**
 * Scrolls to each. What is found of one holds for its like if it stays hidden, or once the time is up.
 * @param {Element[]} elements
 */
async function tryOut(elements) {
  const began = performance.now();
  const kinds = new Map(elements.map(element => [element, `${element.localName} ${element.getAttribute('class')}`]));
  /** @type {Map<string | undefined, boolean>} */
  const verdicts = new Map();
  for (const element of elements) {
    const verdict = verdicts.get(kinds.get(element));
    if (!hasAppeared(element) && verdict !== false && performance.now() - began < MOST_MS) {
      element.scrollIntoView({ block: element.clientHeight < innerHeight ? 'center' : 'start', behavior: 'instant' });
      const since = performance.now();
      do await nextPaint();
      while (!hasAppeared(element) && performance.now() - since < REACTION_MS);
      verdicts.set(kinds.get(element), hasAppeared(element));
    }
    tried.set(element, hasAppeared(element) || (verdicts.get(kinds.get(element)) ?? false));
  }
}

/**
 * Runs a reading of the whole page, and again if it has met sections that then appear.
 * @template T
 * @param {() => T} read
 */
export async function withRevealed(read) {
  for (let round = 0; ; round++) {
    untried = new Set();
    const [result, met] = [read(), [...untried]];
    untried = null;
    if (!met.length || round === 2 || !runsScripts()) return result;
    await keepingScroll(met, () => tryOut(met));
    if (!met.some(element => tried.get(element))) return result;
    forgetAnswers();
  }
}
