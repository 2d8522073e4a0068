// The text of one element as it is rendered.
import { collapse } from '../dom/strings.js';
import { descendantsOf, shadowOf } from '../dom/tree.js';
import { gapAround, innerTextOf, Prose } from './prose.js';
import { isLaidOut } from './visibility.js';
import { walk } from './walk.js';

const START_LENGTH = 80;

/**
 * The first words, without laying out the text of a huge container.
 * @param {Element} element
 */
export function textStart(element) {
  let start = '';
  walk(element, 'rendered', {
    text(text) {
      const words = collapse(text);
      if (words) start += ` ${words}`;
    },
    isDone: () => start.length > START_LENGTH,
  });
  return start.trim();
}

/**
 * All of the text. Chrome reads whatever has no shadow root or slot in it, and the walk joins those parts.
 * @param {Element} top
 */
export function renderedText(top) {
  const composed = (/** @type {Element} */ inner) => shadowOf(inner) !== null || inner instanceof HTMLSlotElement;
  /** @type {Set<Element>} */
  const walked = new Set();
  for (const inner of [top, ...descendantsOf(top).elements].filter(composed)) {
    for (let outer = /** @type {Element | null} */ (inner); outer && !walked.has(outer); outer = outer.parentElement)
      walked.add(outer);
  }
  if (!walked.has(top)) return innerTextOf(top).trim();

  const prose = new Prose();
  // Like Chrome, give all the text of an element that is not laid out.
  walk(top, isLaidOut(top) ? 'rendered' : 'hidden', {
    text: text => prose.flow(text),
    element({ element }) {
      const gap = gapAround(element, getComputedStyle(element).display);
      prose.separate(gap);
      if (walked.has(element) || composed(element)) return () => prose.separate(gap);
      prose.append(innerTextOf(element));
      prose.separate(gap);
      return false;
    },
  });
  return prose.text.trim();
}
