// Sets a slider or a spin button by its keys, since many apps take a value only at the end of a key or a drag.
import { ariaOf } from '../dom/aria_attributes.js';
import { drawn, press, Refusal, until } from './routine.js';

const REACTION_MS = 300;
const MOST_PRESSES = 3000;
const MOST_ROUNDS = 12;
/** With more steps to go, the keys for pages are tried. */
const FEW_STEPS = 12;

/**
 * @param {Element} control
 * @param {'now' | 'min' | 'max'} which
 */
function read(control, which) {
  const own = control instanceof HTMLInputElement ? control[which === 'now' ? 'value' : which] : '';
  return parseFloat(own || (ariaOf(control, `aria-value${which}`) ?? ''));
}

/**
 * What is wrong with a value for a control, if anything.
 * @param {Element} control
 * @param {string} text
 */
export function rangeProblem(control, text) {
  const [target, min, max] = [text.trim() ? Number(text) : NaN, read(control, 'min'), read(control, 'max')];
  if (control instanceof HTMLInputElement) {
    const copy = Object.assign(/** @type {HTMLInputElement} */ (control.cloneNode()), { value: `${target}` });
    const range = `from ${control.min || 0} to ${control.max || 100} in steps of ${control.step || 1}`;
    return copy.valueAsNumber === target ? null : `takes only a number in its range, ${range}`;
  }
  const range = Number.isNaN(min + max) ? '' : ` in its range, from ${min} to ${max}`;
  return !Number.isFinite(target) || target < min || target > max ? `takes only a number${range}` : null;
}

/**
 * Moves a native slider to one step from its goal, as a drag would. A key then does the rest.
 * @param {HTMLInputElement} input
 * @param {number} target
 */
async function approach(input, target) {
  const copy = /** @type {HTMLInputElement} */ (input.cloneNode());
  copy.valueAsNumber = target;
  if (target > input.valueAsNumber) copy.stepDown();
  else copy.stepUp();
  if (copy.value === input.value) return;
  input.value = copy.value;
  input.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  await drawn();
}

/**
 * @param {Element} control
 * @param {number} target
 * @returns {import('./routine.js').Routine}
 */
export async function* setRange(control, target) {
  const start = read(control, 'now');
  const gap = () => target - read(control, 'now');
  const isThere = () => Math.abs(gap()) < 1e-9 * Math.max(Math.abs(target), 1);
  /**
   * Gives how far one press of the first key moves it.
   * @param {string[]} keys One that raises the value, and one that lowers it.
   * @param {number} size How far one is known to move it, if at all.
   * @returns {import('./routine.js').Routine<number>}
   */
  async function* move(keys, size = 0) {
    const [before, isUp] = [read(control, 'now'), gap() * (size || 1) > 0 || Number.isNaN(gap())];
    const count = size ? Math.round(Math.abs(gap() / size)) : 1;
    if (count > MOST_PRESSES) throw new Refusal(`would take ${count} keys to get there; drag it near first`);
    if (!count) return 0;
    yield* press(control, keys[isUp ? 0 : 1], count);
    await until(() => !Object.is(read(control, 'now'), before), REACTION_MS);
    if (!isThere()) await drawn();
    return ((read(control, 'now') - before) / count) * (isUp ? 1 : -1) || 0;
  }

  if (!isThere() && control instanceof HTMLInputElement) await approach(control, target);
  else if (!isThere() && [read(control, 'min'), read(control, 'max')].includes(target)) yield* move(['End', 'Home']);
  // An empty spin button gets its first value from any key.
  if (Number.isNaN(gap())) yield* move(['ArrowUp']);
  let [arrows, step] = [['ArrowUp', 'ArrowDown'], 0];
  if (!isThere()) step = yield* move(arrows);
  if (!isThere() && !step) step = yield* move((arrows = ['ArrowRight', 'ArrowLeft']));
  if (step && Math.abs(gap() / step) > FEW_STEPS) {
    const page = yield* move(['PageUp', 'PageDown']);
    if (Math.abs(page) > Math.abs(step)) yield* move(['PageUp', 'PageDown'], page);
  }
  for (let round = 0; step && !isThere() && round < MOST_ROUNDS && (yield* move(arrows, step)); round++);

  const value = read(control, 'now');
  if (!isThere() && !step && Object.is(value, start)) throw new Refusal('does not follow the arrow keys; drag it');
  return { value: `${value}`, remark: isThere() ? null : `its value is now "${value}", the nearest that it takes` };
}
