// Controls that are set by choosing: lists, boxes and file inputs.
import { aimAt } from './aim.js';
import { expectValue } from './entered.js';
import { controlMeant, takeFocus, valueOf } from './fields.js';
import { checkedStateOf, isDisabled, roleOf } from '../aria/roles.js';
import { collapse, likeness, shorten } from '../dom/strings.js';
import { closest } from '../dom/tree.js';
import { isVisible } from '../visible/visibility.js';

const LISTED_OPTIONS = 12;
const NEAREST_OPTIONS = 3;

/**
 * @param {HTMLOptionElement[]} options
 * @param {string} value
 */
export function optionFor(options, value) {
  const label = collapse(value);
  return (
    options.find(option => option.value === value) ??
    options.find(option => collapse(option.label) === label) ??
    options.find(option => collapse(option.label).toLowerCase() === label.toLowerCase())
  );
}

/**
 * @param {string} wanted
 * @param {[label: string, value?: string][]} options
 */
export function noSuchOption(wanted, options) {
  const nearest = options.toSorted(([a], [b]) => likeness(wanted, b) - likeness(wanted, a)).slice(0, NEAREST_OPTIONS);
  const listed = [...new Set([...options.slice(0, LISTED_OPTIONS), ...nearest])];
  const offered = listed.map(
    ([label, value]) => `${JSON.stringify(shorten(label, 40))}${value === undefined ? '' : ` (${shorten(value, 40)})`}`,
  );
  const more = options.length > listed.length ? ` and ${options.length - listed.length} more` : '';
  return `has no option ${JSON.stringify(shorten(wanted, 80))}. It has: ${offered.join(', ') || 'none'}${more}`;
}

/** @type {Operations['selectOptions']} */
export function selectOptions(found, { values }, actOn) {
  const meant = found.closest('select') ?? controlMeant(found, element => element instanceof HTMLSelectElement);
  const list = /** @type {HTMLSelectElement} */ (meant);
  actOn(list);
  const unfocused = takeFocus(list);
  if (unfocused) return unfocused;
  if (values.length > 1 && !list.multiple) return { refused: 'takes only one option' };
  const options = [...list.options];
  const chosen = new Set();
  for (const value of values) {
    const option = optionFor(options, value);
    if (!option)
      return {
        blocked: noSuchOption(
          value,
          options.map(option => [option.label, option.value]),
        ),
      };
    if (option.matches(':disabled')) return { blocked: `has the option ${JSON.stringify(option.label)} disabled` };
    chosen.add(option);
  }
  return () => {
    for (const option of options) option.selected = chosen.has(option);
    expectValue({ text: valueOf(list) ?? '', how: 'exactly' });
    return { done: true, changed: list };
  };
}

/** @param {Element} element */
export function checkableMeant(element) {
  const checkable = (/** @type {Element} */ candidate) => checkedStateOf(candidate) !== null;
  return controlMeant(element, checkable) ?? closest(element, checkable);
}

/**
 * Aims at a box that is not yet as wanted. It is done with null if the box already is.
 * @param {Element} found
 * @param {Aim} aim
 * @param {boolean} checked
 * @param {(element: Element) => void} actOn
 * @returns {Outcome<Spot | null>}
 */
export function aimToCheck(found, aim, checked, actOn) {
  const box = checkableMeant(found);
  if (!box) return { refused: 'is not a checkbox, radio button or switch, nor the label of one' };
  actOn(box);
  if (checkedStateOf(box) === checked) return { done: null };
  if (!checked && roleOf(box).endsWith('radio'))
    return { refused: 'cannot be unticked; check another button of its group' };
  return aimAt(isVisible(box) || box instanceof HTMLInputElement ? box : found, aim);
}

/**
 * Aims at what opens a file chooser. It is done with null for a file input, which needs no click.
 * @type {Operations['aim']}
 */
export function aimToUpload(found, aim, actOn) {
  const input = controlMeant(found, inner => inner instanceof HTMLInputElement && inner.type === 'file');
  if (input) actOn(input);
  return input ? { done: null } : aimAt(found, aim);
}

/** @type {Blob[]} */
let pieces = [];

/** @type {Calls['addPiece']} */
export function addPiece({ isFirst, base64 }) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  if (isFirst) pieces = [];
  pieces.push(new Blob([bytes]));
}

/** @type {Operations['setFiles']} */
export function setFiles(input, { files }) {
  if (!(input instanceof HTMLInputElement))
    return { refused: 'opened a file chooser that has no file input behind it' };
  if (isDisabled(input)) return { blocked: 'is disabled' };
  if (files.length > 1 && !input.multiple) return { refused: 'takes only one file' };
  return () => {
    const transfer = new DataTransfer();
    for (const { name, type, pieces: count } of files)
      transfer.items.add(new File(pieces.splice(0, count), name, { type }));
    input.files = transfer.files;
    return { done: null, changed: input };
  };
}
