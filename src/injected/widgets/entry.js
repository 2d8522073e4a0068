// Chooses how a text gets into an element: by one of the routines, or as into any plain field.
import { controlOf } from '../act/aim.js';
import { controlMeant, fieldMeant, isSecret, markSecret, prepareField, takeFocus } from '../act/fields.js';
import { boxesFrom } from '../act/boxes.js';
import { isDisabled, roleOf } from '../aria/roles.js';
import { editorOf, editorsIn } from '../dom/editors.js';
import { closest } from '../dom/tree.js';
import { enterAndCommit } from './commit.js';
import { enterInEditor, isRelay } from './editor.js';
import { rangeProblem, setRange } from './ranges.js';
import { startRoutine } from './routine.js';
import { fillBoxes, fillSegments, segmentsOf } from './segments.js';

/** @typedef {{control: Element, routine: import('./routine.js').Routine} | {control: Element, refused: string}} Way */

const MAX_CLIMB = 4;

/** @param {Element} element A slider without steps has no keys that reach every value. */
function isStepped(element) {
  if (element instanceof HTMLInputElement) return element.type === 'range' && element.step !== 'any';
  return /^(slider|spinbutton)$/.test(roleOf(element)) && !element.matches(':read-write');
}

/**
 * Whether it is a spin button that the page runs itself. The browser's own is filled as any field is.
 * @param {HTMLInputElement} input
 * @param {string} text
 */
function isOwnSpinButton(input, text) {
  if (input.type !== 'number') return input.matches('[role=spinbutton], [aria-roledescription][inputmode]');
  let climbed = 0;
  const holder = closest(input, outer => ++climbed > MAX_CLIMB || outer.querySelector('button') !== null);
  const hasSteppers = holder?.querySelectorAll('input').length === 1 && holder.querySelectorAll('button').length >= 2;
  return !Number.isNaN(Number(text)) && (hasSteppers || input.hasAttribute('role'));
}

/**
 * @param {Element} found
 * @param {TextEntry} entry
 * @returns {Way | null}
 */
function wayInto(found, { text, replace, atOnce, byKeys }) {
  const segments = segmentsOf(controlOf(found), text);
  if (segments.length) return { control: segments[0], routine: fillSegments(segments, text) };
  const editors = found.matches('html, body') ? [] : editorsIn(found);
  const editor = editorOf(controlOf(found)) ?? (editors.length === 1 ? editors[0] : null);
  const field = editor?.input ?? fieldMeant(found);
  const range = field && !isStepped(field) ? null : (field ?? controlMeant(found, isStepped));
  if (range) {
    const refused = rangeProblem(range, text);
    return refused ? { control: range, refused } : { control: range, routine: setRange(range, Number(text)) };
  }
  const control = controlOf(found);
  if (!field && control.matches('button[aria-haspopup], [role=combobox]:not(select)'))
    return {
      control,
      refused: `takes no text; ${control.ariaHasPopup === 'dialog' ? 'click it, and choose in what it opens' : 'use select'}`,
    };
  if (!field) return null;
  if (editor || byKeys || isRelay(field) || Reflect.get(field, 'editContext'))
    return { control: field, routine: enterInEditor(field, text, replace) };
  if (!atOnce) return null;
  if (!(field instanceof HTMLInputElement))
    return roleOf(field) === 'spinbutton' ? { control: field, routine: fillSegments([field], text) } : null;
  if (isOwnSpinButton(field, text)) return { control: field, routine: enterAndCommit(field, text, 'returns') };
  if (field.ariaHasPopup === 'dialog' && /^\d+[-./:]\d/.test(text))
    return { control: field, routine: enterAndCommit(field, text, 'leaves') };
  const isForBoxes = text.length > Math.max(field.maxLength, 1) && boxesFrom(field).length > 1;
  return isForBoxes ? { control: field, routine: fillBoxes(field, text) } : null;
}

/** @type {Operations['prepareField']} */
export function prepareEntry(found, request, actOn) {
  const { entry } = request;
  const way = entry.whereFocused || entry.origins?.includes(origin) === false ? null : wayInto(found, entry);
  if (!way) return prepareField(found, request, actOn);
  const { control } = way;
  actOn(segmentsOf(found, entry.text).length ? found : control);
  if ('refused' in way) return { refused: way.refused };
  if (isDisabled(control)) return { blocked: 'is disabled' };
  if (control.matches('input[readonly], textarea[readonly], [aria-readonly=true]')) return { blocked: 'is read-only' };
  const unfocused = takeFocus(control);
  if (unfocused) return unfocused;
  if (entry.origins) markSecret(control);
  startRoutine(way.routine);
  return { done: { kind: 'routine', password: isSecret(control) } };
}
