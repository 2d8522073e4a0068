// Reads Monaco's exact text by selecting and copying it. The events are our own, so no clipboard changes.
import { drawnLinesOf } from '../dom/editors.js';
import { focusedElement } from '../dom/tree.js';

/** @typedef {import('../dom/editors.js').Editor} Editor */

const FOCUS_EVENTS = ['focus', 'blur', 'focusin', 'focusout'];
const ARROW_RIGHT = 39;

/**
 * Whether the editor has taken the key. It is not sent to the input, where a Vim mode would take it for an edit.
 * @param {Editor} editor
 * @param {number} keyCode
 * @param {boolean} isShortcut
 */
function sendKey({ root }, keyCode, isShortcut) {
  const modifier = navigator.userAgent.includes('Macintosh') ? 'metaKey' : 'ctrlKey';
  const event = new KeyboardEvent('keydown', { keyCode, [modifier]: isShortcut, bubbles: true, cancelable: true });
  return !root.dispatchEvent(event);
}

/** @param {Editor} editor */
function copyAll(editor) {
  if (!sendKey(editor, 'A'.charCodeAt(0), true)) return null;
  const clipboardData = new DataTransfer();
  editor.input.dispatchEvent(new ClipboardEvent('copy', { clipboardData, cancelable: true }));
  // This key brings the selection from before back. Without it, the next key would replace all of the text.
  if (!sendKey(editor, 'U'.charCodeAt(0), true)) sendKey(editor, ARROW_RIGHT, false);
  return clipboardData.getData('text/plain') || null;
}

/**
 * Null if the editor does not take the focus or the keys.
 * @param {Editor} editor
 */
export function copyEditor(editor) {
  const lines = drawnLinesOf(editor);
  // With nothing to select, it would copy a line break.
  if (lines.length === 1 && !lines[0].text && lines[0].box.top <= editor.content.getBoundingClientRect().top) return '';
  const [before, { input }] = [focusedElement(), editor];
  if (!(input instanceof HTMLElement)) return null;
  /** @param {Event} event */
  const hideFromOthers = event => event.composedPath().includes(input) || event.stopImmediatePropagation();
  for (const type of FOCUS_EVENTS) addEventListener(type, hideFromOthers, true);
  try {
    input.focus({ preventScroll: true });
    return focusedElement() === input ? copyAll(editor) : null;
  } finally {
    if (before !== input) input.blur();
    if (before instanceof HTMLElement) before.focus({ preventScroll: true });
    for (const type of FOCUS_EVENTS) removeEventListener(type, hideFromOthers, true);
  }
}
