// Fields that come in parts: the segments of a date or a time, and the boxes of a code.
import { remarkOn } from '../act/entered.js';
import { isSecret } from '../act/fields.js';
import { boxesFrom, focusMovesOn } from '../act/boxes.js';
import { nameOf } from '../aria/names.js';
import { roleOf } from '../aria/roles.js';
import { collapse } from '../dom/strings.js';
import { closest, descendantsOf, focusedElement, renderedParentOf } from '../dom/tree.js';
import { isVisible } from '../visible/visibility.js';
import { drawn, press, Refusal, send, until } from './routine.js';

const MOST_SEGMENTS = 8;
const REACTION_MS = 300;
const ISO_DATE = /^\s*\d{4}-\d\d-\d\d/;

/** @param {Element} segment */
const textOf = segment => (segment instanceof HTMLInputElement ? segment.value : collapse(segment.textContent));

/**
 * The segments that a text is meant for, given the field, its label's hidden input, or one of them.
 * @param {Element} found
 * @param {string} text
 */
export function segmentsOf(found, text) {
  const isSegment = (/** @type {Element} */ element) => roleOf(element) === 'spinbutton' && isVisible(element);
  const isOne = isSegment(found);
  if (found.matches('html, body') || (isOne && (found.localName === 'input' || !/\d\D+\d/.test(text)))) return [];
  const group = isOne
    ? closest(found, outer => roleOf(outer) === 'group')
    : found.matches('input[aria-hidden=true]')
      ? renderedParentOf(found)
      : found;
  const segments = group?.firstElementChild || group?.shadowRoot ? descendantsOf(group).elements.filter(isSegment) : [];
  return segments.length > 1 && segments.length <= MOST_SEGMENTS ? segments : [];
}

/** @param {Element} segment Its name may be in any language, but its range is not. */
function unitOf(segment) {
  const words = `${segment.getAttribute('data-type')} ${nameOf(segment).split(',')[0]} ${textOf(segment)}`;
  const max = Number(segment.getAttribute('aria-valuemax'));
  if (/dayperiod|meridiem|\b[ap]m\b/i.test(words)) return 'half';
  const named = /\b(year|month|day|hour|minute|second)/i.exec(words)?.[1].toLowerCase();
  return named ?? (max >= 1000 ? 'year' : max >= 28 && max <= 31 ? 'day' : max === 12 ? 'month' : '');
}

/**
 * The keys for each segment. A date in ISO form goes by the units, and any other text in the segments' order.
 * @param {Element[]} segments
 * @param {string} text
 */
function keysFor(segments, text) {
  const [units, numbers] = [segments.map(unitOf), [...(text.match(/\d+/g) ?? [])]];
  const date = ISO_DATE.test(text) && units.includes('year') ? numbers.splice(0, 3) : [];
  const keys = units.map(unit =>
    unit === 'half' ? '' : (date[['year', 'month', 'day'].indexOf(unit)] ?? numbers.shift()),
  );
  if (numbers.length || keys.some(key => key === undefined))
    throw new Refusal(`has the parts ${units.map(unit => unit || 'number').join(', ')}; give a number for each`);
  const [half, hour] = [units.indexOf('half'), units.indexOf('hour')];
  if (half >= 0) keys[half] = /([ap])\.?m/i.exec(text)?.[1].toLowerCase() ?? (Number(keys[hour]) >= 12 ? 'p' : 'a');
  if (half >= 0 && hour >= 0) keys[hour] = `${Number(keys[hour]) % 12 || 12}`.padStart(2, '0');
  return /** @type {string[]} */ (keys);
}

/**
 * @param {Element[]} segments
 * @param {string} text
 * @returns {import('./routine.js').Routine}
 */
export async function* fillSegments(segments, text) {
  const keys = text.trim() ? keysFor(segments, text) : [];
  for (const [index, segment] of segments.entries()) {
    if (!keys.length) for (let left = 4; left && /\d/.test(textOf(segment)); left--) yield* press(segment, 'Backspace');
    for (const [place, key] of [...(keys[index] ?? '')].entries()) {
      // The field moves the focus on once no other digit could follow.
      if (place > 0 && focusedElement() !== segment) break;
      if (place === 0 && segment instanceof HTMLInputElement) segment.select();
      yield* send(segment, { kind: 'keys', text: key });
      await drawn();
    }
  }
  const holds = (/** @type {Element} */ segment, /** @type {number} */ index) => {
    const [shown, wanted] = [textOf(segment).toLowerCase(), keys[index]];
    if (!/^\d/.test(wanted)) return wanted ? shown.startsWith(wanted) : !/\d/.test(shown);
    return Number(shown.match(/\d+/)?.[0] ?? segment.getAttribute('aria-valuenow')) === Number(wanted);
  };
  const isRight = await until(() => segments.every(holds), REACTION_MS);
  const group = closest(segments[0], outer => outer.contains(segments[segments.length - 1]));
  const value = segments[0].localName === 'input' ? segments.map(textOf).join(' ') : collapse(group?.textContent ?? '');
  return { value, remark: isRight ? null : `its value is now ${JSON.stringify(value)}` };
}

/**
 * @param {HTMLInputElement} first
 * @param {string} text
 * @returns {import('./routine.js').Routine}
 */
export async function* fillBoxes(first, text) {
  const boxes = boxesFrom(first);
  let rest = text.replace(/[^\p{L}\p{N}]/gu, '');
  for (const box of boxes) {
    const part = rest.slice(0, Math.max(box.maxLength, 1));
    if (!part || !box.isConnected) break;
    rest = rest.slice(part.length);
    box.focus();
    box.select();
    yield* send(box, { kind: 'keys', text: part });
    if (rest) await focusMovesOn(box);
  }
  await drawn();
  const [value, secret] = [boxes.map(box => box.value).join(''), isSecret(first)];
  return { value: secret ? null : value, remark: remarkOn(value, secret, { text, how: 'in_parts' }) };
}
