// Fields that take their text only when the focus leaves, as spin buttons and date pickers do.
import { drawn, press, send } from './routine.js';

/**
 * @param {HTMLInputElement} input
 * @param {string} text
 * @param {'stays' | 'returns' | 'leaves'} focus What it does afterwards. A picker would open again if it returned.
 * @returns {import('./routine.js').Routine}
 */
export async function* enterAndCommit(input, text, focus) {
  input.select();
  yield* text ? send(input, { kind: 'insert', text }) : press(input, 'Backspace');
  if (focus !== 'stays') input.blur();
  await drawn();
  if (focus === 'returns') input.focus({ preventScroll: true });
  await drawn();
  const { value } = input;
  return { value, remark: value === text ? null : `its value is now ${JSON.stringify(value)}` };
}
