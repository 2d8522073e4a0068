// Reads a code editor that gives away only the lines that it draws.
import { drawnLinesOf, drawsInexactly } from '../dom/editors.js';
import { paintUntil } from '../dom/scrolling.js';
import { copyEditor } from './copied_editor.js';

const REACTION_MS = 400;

/**
 * @param {import('../dom/editors.js').Editor} editor
 * @param {number} deadline
 */
export async function readEditor(editor, deadline) {
  return (drawsInexactly(editor) ? copyEditor(editor) : null) ?? scrollThrough(editor, deadline);
}

/**
 * Such an editor moves only for a wheel, by a step of its own choice.
 * @param {import('../dom/editors.js').Editor} editor
 * @param {number} deadline
 */
async function scrollThrough(editor, deadline) {
  const position = () => editor.root.getBoundingClientRect().top - editor.content.getBoundingClientRect().top;
  const [start, lines] = [position(), /** @type {Map<number, string>} */ (new Map())];
  let pixelsADelta = 1;
  /** @param {number} target */
  async function go(target) {
    const from = position();
    const deltaY = (target - from) / pixelsADelta;
    const wheelDeltaY = Math.round(-3 * deltaY);
    const init = { deltaY, wheelDeltaY, bubbles: true, cancelable: true };
    editor.content.dispatchEvent(new WheelEvent('wheel', init));
    let before = from;
    await paintUntil(() => before === (before = position()) && before !== from, REACTION_MS);
    pixelsADelta = Math.max(pixelsADelta, (position() - from) / deltaY || 0);
    return position() !== from;
  }
  while (position() > 0 && (await go(-1000)));
  do {
    const origin = editor.content.getBoundingClientRect().top;
    for (const { box, text } of drawnLinesOf(editor)) lines.set(Math.round(box.top - origin), text);
  } while (performance.now() < deadline && (await go(position() + editor.root.clientHeight * 0.6)));
  const isWhole = performance.now() < deadline;
  for (let tries = 0; tries < 4 && Math.abs(position() - start) >= 1; tries++) await go(start);
  return isWhole ? [...lines.values()].join('\n') : null;
}
