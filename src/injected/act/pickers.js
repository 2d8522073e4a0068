// Chrome draws a select's list and a date's picker outside the page, where a person who has control cannot see them.
import { titleOf } from '../aria/titles.js';
import { elementNumbered, numberOf } from '../dom/nodes.js';
import { shadowRoots } from '../dom/structure.js';
import { announceChange } from './fields.js';

const MOST_OPTIONS = 5000;
const FOCUS_EVENTS = ['blur', 'focusout', 'focus', 'focusin'];

/** @param {HTMLSelectElement} select */
const optionsOf = select => [...select.options].filter(option => !option.closest('[hidden]')).slice(0, MOST_OPTIONS);

/**
 * Losing the focus closes a picker, and getting it puts the caret into a date's first part. The page hears of neither.
 * @param {HTMLElement} field
 */
function close(field) {
  const mute = (/** @type {Event} */ event) => event.stopImmediatePropagation();
  for (const type of FOCUS_EVENTS) addEventListener(type, mute, true);
  field.blur();
  field.focus({ preventScroll: true });
  for (const type of FOCUS_EVENTS) removeEventListener(type, mute, true);
}

/** @type {Calls['takePicker']} */
export function takePicker() {
  const roots = [document, ...shadowRoots()];
  const field = roots.map(root => root.querySelector('select:open, input:open')).find(Boolean);
  const isSelect = field instanceof HTMLSelectElement;
  if (!isSelect && !(field instanceof HTMLInputElement && /date|time|month|week|color/.test(field.type))) return null;
  // A list that the page has styled is drawn in the page.
  if (isSelect && getComputedStyle(field, '::picker(select)').appearance === 'base-select') return null;
  close(field);
  const options = isSelect ? optionsOf(field) : [];
  return {
    node: numberOf(field),
    type: isSelect ? 'select' : field.type,
    name: titleOf(field),
    value: isSelect ? `${options.findIndex(option => option.selected)}` : field.value,
    options: options.map(option => [
      option.label,
      option.closest('optgroup')?.label ?? '',
      option.matches(':disabled'),
    ]),
  };
}

/** @type {Calls['pick']} */
export function pick({ node, value }) {
  const field = elementNumbered(node);
  if (field instanceof HTMLSelectElement) {
    const option = /^\d+$/.test(value) ? optionsOf(field)[Number(value)] : undefined;
    if (!option || option.matches(':disabled')) return { refused: 'has no such option to choose' };
    if (option.selected) return { done: null };
    option.selected = true;
  } else if (field instanceof HTMLInputElement) {
    const trial = Object.assign(document.createElement('input'), { type: field.type, value });
    if (value && !trial.value) return { refused: `takes no such ${field.type}` };
    field.value = value;
  } else {
    return { refused: 'has left the page' };
  }
  announceChange(field);
  return { done: null };
}
