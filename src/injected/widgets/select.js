// Tells what kind of list of choices an element is, and chooses in those whose options are always there.
import { controlOf } from '../act/aim.js';
import { noSuchOption, optionFor, selectOptions } from '../act/choices.js';
import { controlMeant } from '../act/fields.js';
import { faceOf } from '../aria/faces.js';
import { nameOf } from '../aria/names.js';
import { isDisabled, roleOf } from '../aria/roles.js';
import { ariaOf } from '../dom/aria_attributes.js';
import { closest, descendantsOf, renderedParentOf, rootOf } from '../dom/tree.js';
import { isSeen } from '../visible/sight.js';
import { isVisible } from '../visible/visibility.js';
import { enterAndCommit } from './commit.js';
import { selectInDropdown } from './dropdown.js';
import { pick, REACTION_MS, scan } from './list.js';
import { choiceOf, isChosen, optionsIn } from './options.js';
import { Refusal, startRoutine, until } from './routine.js';

/** @typedef {import('./options.js').Choice} Choice */

const MAX_CLIMB = 4;

/** @param {Element} element */
function opensList(element) {
  const popup = ariaOf(element, 'aria-haspopup') ?? 'false';
  return element.localName !== 'select' && (roleOf(element) === 'combobox' || popup !== 'false');
}

/** @param {Element} element Some fields say less clearly that they open a list. */
function mayOpenList(element) {
  return element.matches(
    '[aria-expanded], [aria-autocomplete], input:is([readonly], [autocomplete=off]):not([type=password])',
  );
}

/**
 * The box that a library draws in the place of a hidden `<select>`.
 * @param {HTMLSelectElement} list
 */
function dressingOf(list) {
  if (isSeen(list) && list.getBoundingClientRect().width > 2) return null;
  const parent = renderedParentOf(list);
  const around = [parent, parent && renderedParentOf(parent)].filter(
    outer => outer?.querySelectorAll('select').length === 1,
  );
  const holders = [list.nextElementSibling, ...around]
    .flatMap(holder => holder ?? [])
    .filter(holder => !holder.matches('html, body'));
  const named = holders
    .flatMap(holder => [holder, ...descendantsOf(holder).elements])
    .find(inner => opensList(inner) && (isSeen(inner) || faceOf(inner)));
  const next = list.nextElementSibling;
  const isPlainBox = !isVisible(list) && next && isSeen(next) && next.matches('[tabindex], :has([tabindex], input)');
  return named ?? (isPlainBox ? next : null);
}

/** @param {Element} element */
function isButtonOfGroup(element) {
  return /^(radio|checkbox|tab|menuitemradio)$/.test(roleOf(element)) || element.hasAttribute('aria-pressed');
}

/**
 * The radio buttons, or the like, that an element holds or is one of.
 * @param {Element} found
 */
function buttonsOf(found) {
  const control = controlOf(found);
  if (control instanceof HTMLInputElement && control.type === 'radio' && control.name)
    return [...rootOf(control).querySelectorAll('input')].filter(
      other => other.name === control.name && other.form === control.form,
    );
  const isPart = isButtonOfGroup(control) || found.closest('legend');
  const group = isPart ? closest(found, outer => /^(radiogroup|group|tablist)$/.test(roleOf(outer))) : found;
  return group && !group.matches('html, body') ? descendantsOf(group).elements.filter(isButtonOfGroup) : [];
}

/**
 * @param {import('./list.js').List} list
 * @param {string[]} values
 * @param {boolean} takesSeveral
 * @returns {import('./routine.js').Routine}
 */
async function* selectAmong(list, values, takesSeveral) {
  /** @type {Set<string>} */
  const seen = new Set();
  /** @type {string[]} */
  const labels = [];
  /** @param {string} label */
  const isOn = label => list.choices().some(choice => choice.label === label && isChosen(choice.element));
  // A value that is missing must fail before any other is taken.
  for (const [turn, value] of [...values.slice(1), ...values].entries()) {
    const choice = await scan(list, value, seen);
    if (!choice)
      throw new Refusal(
        noSuchOption(
          value,
          [...seen].map(label => [label]),
        ),
      );
    if (turn < values.length - 1) continue;
    labels.push(choice.label);
    if (!isChosen(choice.element)) yield* pick(list, choice);
    if (!(await until(() => isOn(choice.label) || !list.choices().length, REACTION_MS)))
      throw new Refusal(`had its option ${JSON.stringify(choice.label)} clicked, but does not show it as chosen`);
  }
  const isWrong = (/** @type {Choice} */ choice) => isChosen(choice.element) !== labels.includes(choice.label);
  for (const choice of takesSeveral ? list.choices().filter(isWrong) : []) {
    // In some lists a plain click takes the place of what was chosen.
    yield* pick(list, choice, labels.includes(choice.label));
    await until(() => !isWrong(choice), REACTION_MS);
  }
  const value = list
    .choices()
    .flatMap(choice => (isChosen(choice.element) ? choice.label : []))
    .join(', ');
  const lost = list.choices().find(choice => isWrong(choice) && labels.includes(choice.label));
  if (lost) throw new Refusal(`does not keep ${JSON.stringify(lost.label)} chosen; it shows ${JSON.stringify(value)}`);
  return {
    value: labels.join(', '),
    remark: list.choices().some(isWrong) ? `its value is now ${JSON.stringify(value)}` : null,
  };
}

/**
 * @param {Element} found
 * @param {string[]} values
 * @returns {{control: Element, start: () => import('./routine.js').Routine} | Obstacle | null} Null for a plain `<select>`.
 */
function wayToChoose(found, values) {
  const native =
    found.closest('select') ?? (opensList(found) ? null : controlMeant(found, inner => inner.localName === 'select'));
  if (native instanceof HTMLSelectElement) {
    const control = dressingOf(native);
    const labels = values.map(value => optionFor([...native.options], value)?.label ?? value);
    if (control && native.disabled) return { blocked: 'is disabled' };
    return control && { control, start: () => selectInDropdown(control, labels) };
  }
  const own = controlOf(found);
  if (own instanceof HTMLInputElement && own.list) {
    const options = [...own.list.options];
    const option = optionFor(options, values[0]);
    if (!option)
      return {
        blocked: noSuchOption(
          values[0],
          options.map(option => [option.label || option.value]),
        ),
      };
    return { control: own, start: () => enterAndCommit(own, option.value, 'stays') };
  }
  let climbed = 0;
  const around = closest(found, outer => opensList(outer) || ++climbed > MAX_CLIMB);
  const trigger =
    controlMeant(found, inner => inner.localName !== 'select' && roleOf(inner) === 'combobox') ??
    controlMeant(found, opensList) ??
    (around && opensList(around) ? around : null);
  if (trigger) return { control: trigger, start: () => selectInDropdown(trigger, values) };

  const listbox =
    closest(found, outer => roleOf(outer) === 'listbox') ?? controlMeant(found, inner => roleOf(inner) === 'listbox');
  const buttons = listbox ? [] : buttonsOf(found);
  if (listbox || buttons.length > 1) {
    const takesSeveral = listbox
      ? ariaOf(listbox, 'aria-multiselectable') === 'true'
      : !/radio|tab/.test(roleOf(buttons[0]));
    if (values.length > 1 && !takesSeveral) return { refused: 'takes only one option' };
    const choices = listbox
      ? () => optionsIn(listbox).map(choiceOf)
      : () =>
          buttonsOf(found)
            .filter(button => isSeen(button) || faceOf(button))
            .map(element => ({ element, label: nameOf(element), parts: [] }));
    return { control: listbox ?? found, start: () => selectAmong({ choices }, values, takesSeveral) };
  }
  const field = controlMeant(found, mayOpenList);
  if (field) return { control: field, start: () => selectInDropdown(field, values) };
  return { refused: 'is not a list of choices. If it opens one, click it, and then the option' };
}

/** @type {Operations['selectOptions']} */
export function select(found, request, actOn) {
  const way = wayToChoose(found, request.values);
  if (!way) return selectOptions(found, request, actOn);
  if (!('control' in way)) return way;
  const { control } = way;
  if (!found.closest('select') && (nameOf(control) || !nameOf(found))) actOn(control);
  if (!isVisible(control) && !faceOf(control)) return { blocked: 'is not visible' };
  if (isDisabled(control)) return { blocked: 'is disabled' };
  return () => {
    startRoutine(way.start());
    return { done: false };
  };
}
