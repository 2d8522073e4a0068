// Compares what a field holds with what was entered. That is done here, so that passwords and long texts count too.
import { editorOf } from '../dom/editors.js';
import { collapse, shorten } from '../dom/strings.js';

/**
 * @typedef {object} Expectation
 * @property {string} text
 * @property {'exactly' | 'in_words' | 'somewhere' | 'in_parts'} how A rich editor has its own ideas of white space. The
 *   boxes of a code each hold a part, and leave out separators.
 */

const QUOTED_LENGTH = 80;

/** @type {Expectation | null} */
let expectation = null;

/** @param {Expectation | null} expected What the running action should leave in its field. */
export function expectValue(expected) {
  expectation = expected;
}

/**
 * @param {Element} field
 * @returns {Expectation['how']}
 */
export function exactnessOf(field) {
  return field.matches('input, textarea, select') || editorOf(field) ? 'exactly' : 'in_words';
}

/**
 * Says how a value departs from what was expected; null if it does not.
 * @param {string} value
 * @param {boolean} isSecret
 */
export function remarkOn(value, isSecret, expected = expectation) {
  if (!expected) return null;
  /** @type {Record<Expectation['how'], (text: string) => string>} */
  const forms = {
    exactly: text => text.replace(/\r\n?/g, '\n'),
    in_words: text => collapse(text.replaceAll('\ufeff', '')),
    somewhere: collapse,
    in_parts: text => text.replace(/[^\p{L}\p{N}]/gu, ''),
  };
  const [held, wanted] = [value, expected.text].map(forms[expected.how]);
  if (held === wanted || (expected.how === 'somewhere' && held.includes(wanted))) return null;
  const isCut = wanted.startsWith(held);
  if (isSecret) return isCut ? `it kept ${held ? 'only a part' : 'none'} of the text` : 'the page has changed the text';
  if (value.length <= QUOTED_LENGTH) return `its value is now ${JSON.stringify(value)}`;
  if (isCut) return `it kept only the first ${[...value].length} characters`;
  let same = 0;
  while (held[same] === wanted[same]) same++;
  return `its value differs from character ${same + 1} on, where it has ${JSON.stringify(shorten(held.slice(same), 40))}`;
}
