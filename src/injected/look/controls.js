// A control as a look shows it.
import { isReachable } from '../act/aim.js';
import { isSecret, valueOf } from '../act/fields.js';
import { oncePerCall } from '../dom/memo.js';
import { placeholderOf } from '../aria/names.js';
import { titleOf } from '../aria/titles.js';
import { ariaOf } from '../dom/aria_attributes.js';
import { editorOf } from '../dom/editors.js';
import { mayGenerate } from '../visible/generated.js';
import { isSeen } from '../visible/sight.js';
import { textStart } from '../visible/text.js';
import { letsPointerPass } from '../visible/visibility.js';
import { numberOf } from '../dom/nodes.js';
import { checkedStateOf, isDisabled } from '../aria/roles.js';
import { collapse, shorten } from '../dom/strings.js';
import { focusedElement } from '../dom/tree.js';

const SHOWN_NAME_LENGTH = 160;
const VALUE_LENGTH = 200;
const CLUE_LENGTH = 40;
const MAX_OPTIONS = 100;
const PLAIN_TYPES = new Set([
  'text',
  'search',
  'checkbox',
  'radio',
  'button',
  'submit',
  'reset',
  'image',
  'range',
  'number',
]);
/** One test spares a plain link all those of `markedStatesOf`. */
const MAY_HAVE_STATES =
  ':not(a), [aria-expanded], [aria-selected], [aria-current], [aria-required], [aria-readonly], [aria-invalid]';
const BARE_LINK = 'a:read-only:not([role], [aria-label], [aria-labelledby], [aria-pressed])';
/** Classes for the looks of any control, and words that a program has made up. */
const STYLING = /focus|active|hover|size|theme|variant|density|unstyled|notranslate|^fa-(solid|regular|fw|lg|sm)$/i;
const MADE_UP = /\d[a-z]+\d|^[:«_]r/i;
/** How libraries mark what they highlight, where they leave out the ARIA state. */
const HIGHLIGHTED_CLASS = /(^|\s|--|is-|mod-|item-)(active|selected|current)(\s|$)|-selected(\s|$)/;
const HIGHLIGHTED =
  '[data-active=true], [data-active=""], [data-selected=true], [data-selected=""], [data-state=active]';
const NAMED_OR_CONTROL =
  'a[href], button, input, select, textarea, [aria-label], [aria-checked], [role]:not([role=img], [role=none])';
const focusedOnce = oncePerCall(focusedElement);

/** @typedef {Item & Pick<ItemFields, 'role' | 'tag' | 'states'> & {node: number}} ControlItem */

/**
 * The item for an inline link that has nothing but words, which is far cheaper to read; else null.
 * @param {Element} element
 * @returns {ControlItem | null}
 */
export function bareLinkItem(element) {
  const words =
    !element.firstElementChild && element.matches(BARE_LINK) && !mayGenerate(element, true)
      ? collapse(element.textContent)
      : '';
  return words
    ? {
        node: numberOf(element),
        role: 'link',
        name: shorten(words, SHOWN_NAME_LENGTH),
        tag: 'a',
        states: statesOf(element, 'link'),
      }
    : null;
}

/**
 * @param {Element} element
 * @param {string} role
 * @param {boolean} unabridged With all of its value and options, for a search.
 * @param {string} title
 * @returns {ControlItem}
 */
export function controlItem(element, role, unabridged, title = titleOf(element)) {
  const name = shorten(title, SHOWN_NAME_LENGTH);
  /** @type {ControlItem} */
  const item = { node: numberOf(element), role, name, tag: element.localName, states: statesOf(element, role) };
  if (element instanceof HTMLInputElement) {
    item.type = element.type;
    if (!PLAIN_TYPES.has(element.type)) item.states.unshift(element.type);
  }
  if (element instanceof HTMLSelectElement) {
    item.value = shorten([...element.selectedOptions].map(option => option.label).join(', '), VALUE_LENGTH);
    const offered = [...element.options].filter(option =>
      [option, option.parentElement ?? option].every(
        shown => !shown.hidden && getComputedStyle(shown).display !== 'none',
      ),
    );
    item.options = offered.slice(0, unabridged ? Infinity : MAX_OPTIONS).map(option => shorten(option.label, 60));
    item.optionCount = offered.length;
  } else if (checkedStateOf(element) === null && editorOf(element)?.input !== element) {
    const spoken = ariaOf(element, 'aria-valuetext');
    const value = (role === 'slider' ? spoken : null) ?? valueOf(element) ?? spoken ?? ariaOf(element, 'aria-valuenow');
    const hint = collapse(placeholderOf(element));
    if (isSecret(element) && value) item.states.push('filled');
    else if (value) item.value = unabridged ? value : shorten(value, VALUE_LENGTH);
    else if (hint && hint !== name && getComputedStyle(element, '::placeholder').opacity !== '0')
      item.states.push(`hint ${JSON.stringify(shorten(hint, 60))}`);
  }
  const clue = name || (role === 'clickable' && textStart(element)) ? '' : clueTo(element);
  if (clue) item.states.push(`unnamed(${JSON.stringify(shorten(clue, CLUE_LENGTH))})`);
  return item;
}

/**
 * What the markup gives away about a control that has only an icon.
 * @param {Element} element
 */
function clueTo(element) {
  const icon = element.querySelector(
    'use[href], [data-icon], svg[data-testid], [name]:not(slot), [class*=icon], [class*=fa-], [class*=bi-]',
  );
  // A field's classes say only that it is a field.
  const styled = element.matches('input, textarea, [contenteditable]') ? [] : [icon, element];
  const marks = [
    ...['data-testid', 'name', 'id', 'href'].map(name => element.getAttribute(name)),
    ...['href', 'data-icon', 'data-testid', 'name'].map(name => icon?.getAttribute(name)),
    ...styled.map(clueInClasses),
  ];
  return marks.find(mark => mark && /\p{L}{2}/u.test(mark) && !MADE_UP.test(mark)) ?? '';
}

/**
 * The clue to an icon that has no name and is all that a table's cell shows, as a tick or a cross often is.
 * @param {Element} cell
 */
export function iconIn(cell) {
  const icon = cell.firstElementChild && !/\S/.test(cell.textContent) ? cell.querySelector('svg, i') : null;
  if (!icon || cell.querySelector(NAMED_OR_CONTROL) || !isSeen(icon)) return '';
  const own = [icon.querySelector('use')?.getAttribute('href'), icon.getAttribute('data-icon')];
  return shorten(own.find(Boolean) ?? (icon.getAttribute('data-testid') || clueInClasses(icon)), CLUE_LENGTH);
}

/** @param {Element | null} element */
function clueInClasses(element) {
  const names = [...(element?.classList ?? [])].filter(name => !STYLING.test(name) && !MADE_UP.test(name));
  return names.findLast(name => /icon-\w|^(fa|bi|mdi|pi|ri)-/.test(name)) ?? names.slice(-2).join(' ');
}

/**
 * @param {Element} element
 * @param {string} role
 */
function statesOf(element, role) {
  const states = [];
  const checked = checkedStateOf(element);
  if (checked === 'mixed') states.push(checked);
  else if (role === 'button' && checked) states.push('pressed');
  else if (role !== 'button' && checked !== null) states.push(checked ? 'checked' : 'unchecked');
  if (element.matches(MAY_HAVE_STATES)) states.push(...markedStatesOf(element, checked));
  if (!states.length && isHighlighted(element)) states.push('active');
  if (isDisabled(element)) states.push('disabled');
  if (element === focusedOnce()) states.push('focused');
  return states;
}

/** @param {Element} element */
function isHighlighted(element) {
  const classes = element.getAttribute('class');
  return (classes !== null && HIGHLIGHTED_CLASS.test(classes)) || element.matches(HIGHLIGHTED);
}

/**
 * @param {Element} element
 * @param {boolean | 'mixed' | null} checked
 */
function markedStatesOf(element, checked) {
  const states = [];
  const expanded = ariaOf(element, 'aria-expanded');
  if (expanded === 'true' || element.matches('details[open] > summary')) states.push('expanded');
  else if (expanded === 'false' || element.matches('details > summary')) states.push('collapsed');
  else if (element.matches('[aria-haspopup]:not([aria-haspopup=false], [role=combobox])')) states.push('popup');
  if (ariaOf(element, 'aria-selected') === 'true') states.push('selected');
  if (element.matches('[aria-current]:not([aria-current=false], [aria-current=""])')) states.push('current');
  if (ariaOf(element, 'aria-busy') === 'true' || element.matches('[data-loading=true]')) states.push('busy');
  if (element.matches('select[multiple], input[multiple]')) states.push('multiple');
  if (element.matches(':required, [aria-required=true]')) states.push('required');
  if (element.matches('input[readonly], textarea[readonly], [aria-readonly=true]')) states.push('readonly');
  // An empty required field is not wrong until someone has tried to submit it.
  if (
    element.matches('[aria-invalid=true], :user-invalid') ||
    (element.matches(':invalid') && checked === null && valueOf(element))
  )
    states.push('invalid');
  return states;
}

/**
 * Whether something lies over a control that is in view.
 * @param {Element} element
 * @param {import('../visible/sight.js').Box} box
 * @param {import('../visible/sight.js').Area} view
 */
export function isCovered(element, box, view) {
  const [x, y] = [box.left + box.width / 2, box.top + box.height / 2];
  return x > view.left && x < view.right && y > view.top && y < view.bottom && !isReachable(element);
}

/**
 * Whether its own style lets the pointer pass. A modal dialog may do that to the whole body, and then covers it.
 * @param {Element} element
 */
export function ignoresPointer(element) {
  return letsPointerPass(element) && !(document.body && letsPointerPass(document.body));
}
