// A widget takes several inputs, each chosen by what the last one did. A routine yields them, and the daemon sends them.
import { startRecording } from '../act/changes.js';
import { takeFocus } from '../act/fields.js';
import { guardKeys } from '../act/guard.js';
import { forgetAnswers } from '../dom/memo.js';
import { numberOf } from '../dom/nodes.js';
import { nextPaint } from '../dom/scrolling.js';
import { shadowRoots } from '../dom/structure.js';
import { contains, focusedElement } from '../dom/tree.js';

/**
 * Each yield is answered with whether its input landed.
 * @template [Result=Partial<Finished>]
 * @typedef {AsyncGenerator<Step, Result, boolean>} Routine
 */

/** Is kept back from waits, for tidying up and for saying what went wrong. */
const RESERVE_MS = 600;

/** Ends a routine. Its message follows the element's name in an error. */
export class Refusal extends Error {}

/** @type {Routine | null} */
let running = null;
let deadline = 0;

/** @param {Routine} routine */
export function startRoutine(routine) {
  running = routine;
}

/** @type {Calls['nextStep']} */
export async function nextStep({ hasLanded, timeMs }) {
  deadline = performance.now() + timeMs - RESERVE_MS;
  try {
    const next = await running?.next(hasLanded);
    if (!next?.done) return next?.value ?? null;
    return { kind: 'finished', value: null, remark: null, scrolled: null, ...next.value };
  } catch (error) {
    if (error instanceof Refusal) return { kind: 'refused', problem: error.message };
    throw error;
  }
}

export function hasTime() {
  return performance.now() < deadline;
}

/**
 * Lets the page draw until something is so, and gives the last answer.
 * @template T
 * @param {() => T} ask
 * @param {number} mostMs
 */
export async function until(ask, mostMs) {
  const end = performance.now() + mostMs;
  // On a busy machine the time may pass before the page has had a turn.
  for (let frames = 0; ; frames++) {
    forgetAnswers();
    const answer = ask();
    if (answer || (frames >= 3 && (performance.now() > end || !hasTime()))) return answer;
    await nextPaint();
  }
}

export async function drawn() {
  await nextPaint();
  forgetAnswers();
}

/**
 * @param {Element} element
 * @param {Purpose} purpose
 * @returns {Routine<boolean>} False if the element had left the page.
 */
export async function* click(element, purpose) {
  return yield { kind: 'click', node: numberOf(element), purpose };
}

/**
 * @param {Element | null} element Null for wherever the focus is.
 * @param {Extract<Step, {kind: 'press' | 'keys' | 'insert'}>} step
 * @returns {Routine<void>}
 */
export async function* send(element, step) {
  const unfocused = element && !contains(element, focusedElement()) ? takeFocus(element) : null;
  if (unfocused) throw new Refusal('blocked' in unfocused ? unfocused.blocked : unfocused.refused);
  startRecording(shadowRoots());
  guardKeys(element ?? document.documentElement);
  if (!(yield step)) throw new Refusal('lost the focus before a key arrived');
}

/**
 * @param {Element | null} element
 * @param {string} key
 */
export function press(element, key, count = 1) {
  return send(element, { kind: 'press', key, count });
}
