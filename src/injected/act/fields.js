// Getting fields ready for keys, and reading them back.
import { controlOf, scrolled } from './aim.js';
import { phrase } from '../aria/describe.js';
import { faceOf } from '../aria/faces.js';
import { exactnessOf, expectValue } from './entered.js';
import { boxesFrom } from './boxes.js';
import { guardKeys, untilDisarmed } from './guard.js';
import { insertAtOnce } from './long_text.js';
import { checkedStateOf, isDisabled, isEditingHost, roleOf } from '../aria/roles.js';
import { documentOf, drawnLinesOf, editorOf } from '../dom/editors.js';
import { askPageWorld } from '../dom/page_world.js';
import { closest, contains, descendantsOf, focusedElement, shadowOf } from '../dom/tree.js';
import { innerTextOf } from '../visible/prose.js';
import { isVisible } from '../visible/visibility.js';

/** Inputs that take a value and not keys, with an example of its form. */
const PICKERS = new Map([
  ['date', '2031-04-09'],
  ['time', '14:35'],
  ['datetime-local', '2031-04-09T14:35'],
  ['month', '2031-04'],
  ['week', '2031-W15'],
  ['color', '#ff8800'],
  ['range', 'a number within its range and on its step'],
]);
const KEYLESS = new Map([
  ['checkbox', 'check'],
  ['radio', 'check'],
  ['file', 'upload'],
  ['button', 'click'],
  ['submit', 'click'],
  ['reset', 'click'],
  ['image', 'click'],
  ['hidden', 'set_attribute'],
]);

/**
 * The control meant by an element: itself, the one that it labels, or the only one inside it.
 * @param {Element} element
 * @param {(element: Element) => boolean} fits
 */
export function controlMeant(element, fits) {
  const control = controlOf(element);
  if (fits(control)) return control;
  const inside = descendantsOf(element).elements.filter(fits);
  const shown = inside.length > 1 ? inside.filter(isVisible) : inside;
  return shown.length === 1 && !element.matches('html, body') ? shown[0] : null;
}

/**
 * @param {Element} element
 * @returns {element is HTMLInputElement | HTMLTextAreaElement}
 */
function isTextControl(element) {
  return element instanceof HTMLTextAreaElement || (element instanceof HTMLInputElement && !KEYLESS.has(element.type));
}

/** @param {Element} element */
function hasEditContext(element) {
  return Boolean(Reflect.get(element, 'editContext'));
}

/** @param {Element} element */
export function fieldMeant(element) {
  if (element instanceof HTMLElement && element.isContentEditable && !isTextControl(element)) return element;
  return controlMeant(element, inner => isTextControl(inner) || isEditingHost(inner) || hasEditContext(inner));
}

/**
 * Gives an element the focus, or says why not.
 * @param {Element} element
 * @returns {Obstacle | null}
 */
export function takeFocus(element) {
  if (!isVisible(element) && !faceOf(element)) return { blocked: 'is not visible' };
  if (isDisabled(element)) return { blocked: 'is disabled' };
  scrolled(element, 'nearest');
  if (element instanceof HTMLElement || element instanceof SVGElement) element.focus({ preventScroll: true });
  const focused = focusedElement();
  if (contains(element, focused)) return null;
  if (!element.isConnected) return { blocked: 'was replaced when it got the focus', retry: 'next_frame' };
  const modal = document.querySelector(':modal');
  if (modal && !contains(modal, element)) return { blocked: `is behind ${phrase(modal)}` };
  return {
    blocked: `does not take the focus${focused && focused !== document.body ? `, which is on ${phrase(focused)}` : ''}`,
  };
}

/**
 * The nearest element that keys can go to.
 * @param {Element} element
 */
export function focusableMeant(element) {
  const control = controlOf(element);
  const focusable = (/** @type {Element} */ candidate) =>
    candidate.hasAttribute('tabindex') ||
    isEditingHost(candidate) ||
    candidate.matches('a[href], button, input, select, textarea, summary, iframe') ||
    Boolean(shadowOf(candidate)?.delegatesFocus);
  return controlMeant(control, focusable) ?? closest(control, focusable) ?? control;
}

/**
 * Gets a field ready for typing.
 * @type {Operations['prepareField']}
 */
export function prepareField(found, { entry: { text, replace, atOnce, whereFocused, origins } }, actOn) {
  if (origins && !origins.includes(origin)) return { done: { kind: 'foreign', origin } };
  const takesNoText = whereFocused && !found.matches(':read-write, input, textarea') && !hasEditContext(found);
  const field = takesNoText ? null : fieldMeant(found);
  if (!field && whereFocused && !origins) {
    guardKeys(document.documentElement);
    return { done: { kind: 'none' } };
  }
  if (!field) {
    const control = controlOf(found);
    const instead =
      control instanceof HTMLInputElement
        ? KEYLESS.get(control.type)
        : control.localName === 'select'
          ? 'select'
          : null;
    return instead ? { refused: `takes no text; use ${instead}` } : { blocked: 'is not a text field' };
  }
  actOn(field);
  if (origins) markSecret(field);
  const host = isTextControl(field) ? field : (closest(field, isEditingHost) ?? field);
  const unfocused = whereFocused ? null : takeFocus(host);
  if (unfocused) return unfocused;
  // Only now, because a login form may unlock its field at the focus to fend off autofill.
  if (field.matches('input[readonly], textarea[readonly], [aria-readonly=true]')) return { blocked: 'is read-only' };
  if (field instanceof HTMLInputElement && PICKERS.has(field.type)) return { done: { kind: 'picker' } };
  if (atOnce && field instanceof HTMLInputElement && field.type === 'number' && Number.isNaN(Number(text))) {
    return { refused: 'takes only a number' };
  }
  if (replace || !whereFocused) placeCaret(field, replace);
  guardKeys(host);
  if (atOnce) untilDisarmed(insertAtOnce(host, text));
  const isControl = isTextControl(field);
  // A box too short for the text is one of a row, as for a one-time code: the page will move the focus.
  const paced = isControl
    ? (field.maxLength > 0 && field.maxLength < text.length && field.maxLength <= 6) ||
      (!atOnce && boxesFrom(field).length > 1)
    : roleOf(field) === 'spinbutton';
  const value = valueOf(field) ?? '';
  const empty = !value && !(isControl && field.validity.badInput);
  const how = paced && !atOnce ? 'in_parts' : whereFocused && !replace && value ? 'somewhere' : exactnessOf(field);
  const kept = replace || how === 'somewhere' || (paced && !isControl) ? '' : value;
  // Enter may send what was typed.
  const mayBeSent = !atOnce && (text.endsWith('\n') || (text.includes('\n') && field.localName === 'input'));
  expectValue(mayBeSent ? null : { text: kept + text, how });
  return {
    done: {
      kind: 'keys',
      empty,
      paced,
      password: isSecret(field),
      rich: !isControl,
      unheard: isControl && hearsOnlyChange(field, !atOnce),
    },
  };
}

/**
 * @param {Element} field
 * @param {boolean} withKeys
 */
function hearsOnlyChange(field, withKeys) {
  const heard = /** @type {string[] | null} */ (askPageWorld(field, 'listeners')) ?? [];
  return (
    heard.includes('change') && !heard.some(type => type.endsWith('input') || (withKeys && type.startsWith('key')))
  );
}

/**
 * @param {Element} field
 * @param {boolean} selectAll
 */
function placeCaret(field, selectAll) {
  if (isTextControl(field)) {
    field.select();
    // Unlike setSelectionRange, this works for email and number inputs too.
    if (!selectAll) getSelection()?.modify('move', 'forward', 'documentboundary');
    // A mask that shows its blanks, such as (___) ___, ends where they begin.
    const blank = /^[^\p{L}]*__[^\p{L}]*$/u.test(field.value) ? field.value.indexOf('_') : -1;
    if (!selectAll && blank >= 0 && field.selectionStart !== null) field.setSelectionRange(blank, blank);
  } else {
    getSelection()?.selectAllChildren(field);
    if (!selectAll) getSelection()?.collapseToEnd();
  }
}

/** @type {Operations['setPicker']} */
export function setPicker(found, request, actOn) {
  const prepared = prepareField(found, request, actOn);
  const field = 'done' in prepared && prepared.done.kind === 'picker' ? fieldMeant(found) : null;
  return field instanceof HTMLInputElement ? () => setValue(field, request.entry.text.trim()) : prepared;
}

/**
 * @param {HTMLInputElement} input
 * @param {string} value
 * @returns {Acted<PreparedField>}
 */
function setValue(input, value) {
  const before = input.value;
  input.value = value;
  const taken =
    input.type === 'range'
      ? input.valueAsNumber === parseFloat(value)
      : input.type === 'color'
        ? /^#[\da-f]{6}$/i.test(value)
        : (input.value === '') === (value === '');
  if (!taken) {
    input.value = before;
    return { refused: `is a ${input.type} input and does not take that value; give ${PICKERS.get(input.type)}` };
  }
  return { done: { kind: 'set' }, changed: input };
}

/** @param {Element} control */
export function announceChange(control) {
  control.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  control.dispatchEvent(new Event('change', { bubbles: true }));
}

/**
 * What a control holds; null for an element that holds nothing.
 * @param {Element} element
 */
export function valueOf(element) {
  const editor = element.hasAttribute('class') || element.localName === 'textarea' ? editorOf(element) : null;
  if (editor?.input === element)
    return (
      documentOf(editor) ??
      drawnLinesOf(editor)
        .map(line => line.text)
        .join('\n')
    );
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map(option => option.value).join(', ');
  if (element instanceof HTMLInputElement && element.files) return [...element.files].map(file => file.name).join(', ');
  if (isTextControl(element)) return element.value;
  if (hasEditContext(element)) return /** @type {string} */ (Reflect.get(element, 'editContext').text);
  if (element instanceof HTMLElement && element.isContentEditable) return innerTextOf(element).replace(/\n$/, '');
  const checked = checkedStateOf(element);
  return checked === null ? null : String(checked);
}

/** @type {WeakSet<Element>} */
const passwords = new WeakSet();

/** @param {Element} field It has been given a declared secret. */
export function markSecret(field) {
  passwords.add(field);
}

/**
 * Whether a field's value must not be shown. A password stays one when the page reveals it.
 * @param {Element} element
 */
export function isSecret(element) {
  const masked = () =>
    element.matches('input, textarea') &&
    /^(disc|circle|square)$/.test(getComputedStyle(element).getPropertyValue('-webkit-text-security'));
  if (element.matches('input[type=password i], input[autocomplete$=-password i]') || masked()) passwords.add(element);
  return passwords.has(element);
}
