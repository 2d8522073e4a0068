// Replaces the text of an editor that keeps its own model. A paste is the one input that it does not indent or complete.
import { exactnessOf, remarkOn } from '../act/entered.js';
import { isSecret, valueOf } from '../act/fields.js';
import { faceOf } from '../aria/faces.js';
import { drawsInexactly, editorOf } from '../dom/editors.js';
import { MAX_VALUE_LENGTH, shorten } from '../dom/strings.js';
import { focusedElement, renderedParentOf } from '../dom/tree.js';
import { isSeen } from '../visible/sight.js';
import { renderedText } from '../visible/text.js';
import { drawsOnlySome } from '../visible/virtual.js';
import { drawn, hasTime, press, Refusal, send, until } from './routine.js';
import { readEditor } from './scrolled_editor.js';

const REACTION_MS = 500;
const TAKING_MS = 3000;
const READING_MS = 3000;
const WIDEST_RELAY_PX = 10;

/**
 * Whether a textarea only relays keys, while the text is drawn beside it.
 * @param {Element} field
 */
export function isRelay(field) {
  if (!(field instanceof HTMLTextAreaElement)) return false;
  return field.offsetWidth <= WIDEST_RELAY_PX || field.offsetHeight <= 2 || (!isSeen(field) && faceOf(field) !== null);
}

/**
 * Whether the page has taken the text.
 * @param {Element} input
 * @param {string} text
 */
function paste(input, text) {
  const clipboardData = new DataTransfer();
  clipboardData.setData('text/plain', text);
  const event = new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true, composed: true });
  return !(focusedElement() ?? input).dispatchEvent(event);
}

/**
 * @param {Element} input
 * @param {string} text
 * @param {boolean} replaces Otherwise it is typed at the end.
 * @returns {import('./routine.js').Routine}
 */
export async function* enterInEditor(input, text, replaces) {
  const editor = editorOf(input);
  const face = !editor && isRelay(input) ? (faceOf(input) ?? renderedParentOf(input)) : null;
  const read = () => (face ? renderedText(face) || valueOf(input) : valueOf(input)) ?? '';
  const before = read();
  /** @type {import('../act/entered.js').Expectation} */
  const expected = { text, how: face || !replaces ? 'somewhere' : exactnessOf(input) };

  yield* press(
    input,
    replaces ? 'ControlOrMeta+a' : navigator.platform === 'MacIntel' ? 'Meta+ArrowDown' : 'Control+End',
  );
  await drawn();
  if (!replaces) yield* send(input, { kind: 'keys', text });
  else if (!text) yield* press(input, 'Backspace');
  else if (!paste(input, text)) yield* send(input, { kind: 'insert', text });
  await drawn();
  // Some editors take a paste in several steps of their own.
  await until(() => read() !== before || !remarkOn(read(), false, expected), TAKING_MS);
  const needsReading = () => editor !== null && (drawsInexactly(editor) || (replaces && drawsOnlySome(editor)));
  await until(() => !remarkOn(read(), false, expected) || needsReading(), REACTION_MS);

  const value =
    editor && needsReading() ? (hasTime() ? await readEditor(editor, performance.now() + READING_MS) : null) : read();
  if (value === null) return { remark: 'it is too long to have been read back' };
  const remark = remarkOn(value, isSecret(input), expected);
  if (remark && read() === before) throw new Refusal('ignored the text. It may be read-only');
  return { value: isSecret(input) ? null : shorten(value, MAX_VALUE_LENGTH), remark };
}
