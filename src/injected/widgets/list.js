// Finds an option in a list that is showing, and clicks it.
import { isDisabled } from '../aria/roles.js';
import { closest, contains } from '../dom/tree.js';
import { choose } from './options.js';
import { click, drawn, hasTime, Refusal, until } from './routine.js';

/**
 * @typedef {import('./options.js').Choice} Choice
 * @typedef {{choices: () => Choice[], trigger?: Element}} List
 */

export const REACTION_MS = 700;
const MOST_CLICKS = 3;

/**
 * Looks for an option in a list that may draw only what is in view, by scrolling it.
 * @param {List} list
 * @param {string} value
 * @param {Set<string>} seen Gets the labels that were met.
 */
export async function scan(list, value, seen) {
  const look = () => {
    const choices = list.choices();
    for (const { label } of choices) seen.add(label);
    return choose(choices, value);
  };
  /** @param {Element} outer */
  const ends = outer => outer.matches('html, body') || contains(outer, list.trigger ?? null);
  /** @param {Element} outer */
  const scrolls = outer =>
    outer.scrollHeight > outer.clientHeight + 8 && getComputedStyle(outer).overflowY !== 'visible';
  let found = look();
  const scroller = closest(
    list.choices().at(-1)?.element.parentElement ?? null,
    outer => ends(outer) || scrolls(outer),
  );
  if (found || !scroller || ends(scroller)) return found;
  for (let top = 0, last = -1; !found && hasTime() && top > last;) {
    const before = look() ?? list.choices().at(-1)?.label;
    const moves = Math.abs(scroller.scrollTop - top) > 1;
    scroller.scrollTo({ top, behavior: 'instant' });
    await drawn();
    if (moves) await until(() => list.choices().at(-1)?.label !== before, 0);
    found = look();
    const isAtEnd = scroller.scrollTop + scroller.clientHeight >= scroller.scrollHeight - 1;
    const lowest = list.choices().at(-1)?.element.getBoundingClientRect().top ?? 0;
    const stride = Math.max(scroller.clientHeight / 2, lowest - scroller.getBoundingClientRect().top);
    [last, top] = [top, isAtEnd || scroller.scrollTop < last ? top : scroller.scrollTop + stride];
  }
  return found;
}

/**
 * Clicks an option, and finds it again if the list is drawn anew meanwhile.
 * @param {List} list
 * @param {Choice} choice
 * @param {boolean} adds The key is held with which a click adds to a selection.
 * @returns {import('./routine.js').Routine<void>}
 */
export async function* pick(list, choice, adds = false) {
  /** @type {Choice | undefined} */
  let next = choice;
  for (let tries = 0; next && tries < MOST_CLICKS; tries++) {
    if (isDisabled(next.element)) throw new Refusal(`has the option ${JSON.stringify(choice.label)} disabled`);
    if (yield* click(next.element, adds ? 'addition' : 'choice')) return;
    next = await until(() => choose(list.choices(), choice.label), REACTION_MS);
  }
  throw new Refusal(`took the option ${JSON.stringify(choice.label)} away before it could be clicked`);
}
