// Accessible names, after the W3C's computation.
import { ariaOf } from '../dom/aria_attributes.js';
import { perCall } from '../dom/memo.js';
import { collapse } from '../dom/strings.js';
import { closest, contains, descendantsOf, labelsOf, renderedChildrenOf, rootOf } from '../dom/tree.js';
import { contentOfPseudo, mayGenerate } from '../visible/generated.js';
import { roleOf } from './roles.js';

const NAMED_BY_CONTENT = new Set([
  'button',
  'cell',
  'checkbox',
  'columnheader',
  'gridcell',
  'heading',
  'link',
  'menuitem',
  'menuitemcheckbox',
  'menuitemradio',
  'option',
  'radio',
  'row',
  'rowheader',
  'switch',
  'tab',
  'tooltip',
  'treeitem',
]);
const CAPTIONS = new Map([
  ['fieldset', 'legend'],
  ['figure', 'figcaption'],
  ['table', 'caption'],
  ['svg', 'title'],
]);
/** Inside another's name, these give their value and not their own name. */
const RANGES = new Set(['slider', 'spinbutton', 'progressbar', 'meter', 'scrollbar']);
/** Their content is no part of the name of what holds them. */
const CONTAINERS = new Set([
  'menu',
  'menubar',
  'tree',
  'treegrid',
  'grid',
  'tablist',
  'toolbar',
  'dialog',
  'alertdialog',
  'radiogroup',
]);
const MAX_NAME_DEPTH = 64;
const MAX_NAME_LENGTH = 2000;

/**
 * @typedef {object} Naming
 * @property {Element} source The element that gives the name.
 * @property {Element | null} named The element that gets it, which has no say inside its own label.
 * @property {boolean} referenced It was reached by `aria-labelledby`, which is not followed twice.
 * @property {Set<Element>} used Each element gives its words once.
 * @property {number} depth
 */

export const nameOf = perCall((/** @type {Element} */ element) => {
  const state = naming(element, element);
  const name =
    referencedName(element) ||
    givenName(element, state) ||
    (NAMED_BY_CONTENT.has(roleOf(element)) ? contentOf(element, state).trim() : '') ||
    element.getAttribute('title')?.trim() ||
    placeholderOf(element);
  return collapse(name);
});

/** @param {Element} element */
export function placeholderOf(element) {
  return element.getAttribute('placeholder') ?? ariaOf(element, 'aria-placeholder') ?? '';
}

/**
 * The text of a label, without that of the control inside it.
 * @param {Element} label
 * @param {Element} control
 * @param {Set<Element>} used
 */
export function labelText(label, control, used = new Set()) {
  const state = { ...naming(label, control), used };
  return (
    referencedName(label, used) ||
    ariaOf(label, 'aria-label')?.trim() ||
    contentOf(label, state).trim() ||
    (label.getAttribute('title') ?? '')
  );
}

/**
 * The name that `aria-labelledby` gives.
 * @param {Element} element
 * @param {Set<Element>} used
 * @returns {string}
 */
export function referencedName(element, used = new Set()) {
  if (!element.hasAttribute('aria-labelledby')) return '';
  const texts = (element.ariaLabelledByElements ?? []).map(source => {
    const state = { ...naming(source, element), referenced: true };
    const text = textOf(source, state);
    for (const part of state.used) used.add(part);
    return text.trim();
  });
  return texts.join(' ').trim();
}

/**
 * @param {Element} source
 * @param {Element | null} named
 * @returns {Naming}
 */
function naming(source, named) {
  return { source, named, referenced: false, used: new Set(), depth: 0 };
}

/**
 * Hidden content counts where the element that gives the name is itself hidden.
 * @param {Naming} state
 */
function countsHidden({ source, referenced }) {
  const isUndrawn =
    !source.checkVisibility({ visibilityProperty: true }) &&
    getComputedStyle(source).display !== 'contents' &&
    !source.closest('canvas');
  return isUndrawn || (referenced && closest(source, outer => outer.getAttribute('aria-hidden') === 'true') !== null);
}

/**
 * The name from an element's own attributes, labels or caption.
 * @param {Element} element
 * @param {Naming} state
 * @returns {string}
 */
function givenName(element, state) {
  const label = element instanceof HTMLSlotElement ? '' : ariaOf(element, 'aria-label')?.trim();
  if (label) return label;
  const labels = labelsOf(element).filter(
    label =>
      !state.used.has(label) &&
      !(label === state.source || (state.depth > 0 && contains(label, state.source))) &&
      (label.checkVisibility({ visibilityProperty: true }) || !element.checkVisibility()),
  );
  labels.forEach(label => state.used.add(label));
  const labelled = labels
    .map(source => labelText(source, element, state.used))
    .join(' ')
    .trim();
  if (labelled) return labelled;
  if (element instanceof HTMLInputElement) {
    if (element.type === 'image') return element.alt.trim() || element.value || element.title || 'Submit';
    if (element.type === 'submit') return element.getAttribute('value') ?? 'Submit';
    if (element.type === 'reset') return element.getAttribute('value') ?? 'Reset';
    return element.type === 'button' ? element.value : '';
  }
  if (element.localName === 'img' || element.localName === 'area')
    return roleOf(element) === 'none' ? '' : (element.getAttribute('alt') ?? '');
  if (element instanceof HTMLOptionElement || element instanceof HTMLOptGroupElement) return element.label;
  const captionTag = element instanceof SVGElement ? 'title' : CAPTIONS.get(element.localName);
  const caption = captionTag ? element.querySelector(`:scope > ${captionTag}`) : null;
  if (!caption) return element.getAttribute('xlink:title') ?? '';
  return captionTag === 'title' ? caption.textContent : textOf(caption, { ...state, depth: state.depth + 1 }).trim();
}

/**
 * What a control shows, which is what it adds to the name of another. Null for any other element.
 * @param {Element} element
 * @param {string} role
 * @param {Naming} state
 */
function embeddedValue(element, role, state) {
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map(option => option.label).join(' ');
  const field = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement ? element : null;
  if (RANGES.has(role))
    return (
      ariaOf(element, 'aria-valuetext') ??
      ariaOf(element, 'aria-valuenow') ??
      field?.value ??
      element.getAttribute('value')
    );
  if (!/^(textbox|searchbox|combobox|listbox)$/.test(role)) return null;
  if (field) return field.type === 'password' ? '' : field.value;
  const inside = [element, ...ownedBy(element)].flatMap(holder => descendantsOf(holder).elements);
  const options = inside.filter(inner => roleOf(inner) === 'option');
  if (role !== 'listbox' && !options.length) return contentOf(element, state);
  const chosen = options.filter(option => ariaOf(option, 'aria-selected') === 'true');
  return chosen.map(option => textOf(option, state)).join(' ');
}

/**
 * What an element adds to the name of another.
 * @param {Element} element
 * @param {Naming} outer
 * @returns {string}
 */
function textOf(element, outer) {
  const [role, state] = [roleOf(element), { ...outer, depth: outer.depth + 1 }];
  state.used.add(element);
  const referenced = state.referenced ? '' : referencedName(element, state.used);
  const value = referenced || element === state.named ? null : embeddedValue(element, role, state);
  const given = referenced || value?.trim() || givenName(element, state).trim();
  if (given) return ` ${given} `;
  const isClosed = value !== null || element.matches('select, textarea') || (CONTAINERS.has(role) && !state.referenced);
  const content = isClosed ? '' : contentOf(element, state);
  const last = role === 'none' ? '' : element.getAttribute('title') || placeholderOf(element);
  return content.trim() || !last ? content : ` ${last} `;
}

/** For each element that another has taken over by `aria-owns`, that one. */
const ownersIn = perCall((/** @type {Root} */ root) => {
  /** @type {Map<Element, Element>} */
  const owners = new Map();
  for (const owner of root.querySelectorAll('[aria-owns]')) {
    if (!owner.checkVisibility() || owner.closest('[aria-hidden=true]')) continue;
    for (const id of owner.getAttribute('aria-owns')?.split(/\s+/) ?? []) {
      const owned = root.getElementById(id);
      if (owned?.checkVisibility() && !owners.has(owned) && !owned.contains(owner)) owners.set(owned, owner);
    }
  }
  return owners;
});

/** @param {Element} owner */
function ownedBy(owner) {
  if (!owner.hasAttribute('aria-owns')) return [];
  return [...ownersIn(rootOf(owner))].filter(([, other]) => other === owner).map(([owned]) => owned);
}

/**
 * @param {Element} element
 * @param {Naming} state
 * @returns {string}
 */
function contentOf(element, state) {
  if (state.depth > MAX_NAME_DEPTH) return '';
  const own = getComputedStyle(element);
  // What is inside may be visible all the same.
  const showsOwn = own.visibility === 'visible' || countsHidden(state);
  const generates = showsOwn && (state.depth === 0 || mayGenerate(element, true));
  const isTakenOver = (/** @type {Node} */ child) =>
    child instanceof Element && child.hasAttribute('id') && ownersIn(rootOf(child)).has(child);
  const children = [...renderedChildrenOf(element).filter(child => !isTakenOver(child)), ...ownedBy(element)];
  let text = generates ? generatedName(element, '::before') : '';
  for (const child of children) {
    if (text.length > MAX_NAME_LENGTH) break;
    if (child instanceof Text && showsOwn) text += child.data;
    if (
      !(child instanceof Element) ||
      state.used.has(child) ||
      child.matches('script, style, noscript, template, title, desc')
    )
      continue;
    const style = getComputedStyle(child);
    const { display } = style;
    if (
      isGhost(style) &&
      collapse(element.textContent ?? '') !== collapse(child.textContent ?? '') &&
      !child.matches('input, select, textarea')
    )
      continue;
    if ((display === 'none' || child.getAttribute('aria-hidden') === 'true') && !countsHidden(state)) continue;
    const isSelf = child === state.named && !state.referenced;
    const inner = isSelf
      ? ''
      : style.visibility === 'visible' || countsHidden(state)
        ? textOf(child, state)
        : contentOf(child, { ...state, depth: state.depth + 1 });
    const joined = (display === 'inline' || display === 'contents') && child.localName !== 'br';
    text += joined ? inner : ` ${inner} `;
  }
  return text + (generates ? generatedName(element, '::after') : '');
}

/**
 * @param {Element} element
 * @param {'::before' | '::after'} pseudo
 */
function generatedName(element, pseudo) {
  const style = getComputedStyle(element, pseudo);
  const { drawn, alternative } = contentOfPseudo(element, pseudo, style);
  const text = alternative ?? drawn;
  if (!text || style.display === 'none' || (!/[\p{L}\p{N}]/u.test(text) && element.hasAttribute('title'))) return '';
  return alternative === undefined && style.display === 'inline' ? text : ` ${text} `;
}

/**
 * Text beside the visible words that is hidden in a way no one uses to help screen readers. Chrome
 * counts it, but it is only a way to slip words to a model.
 * @param {CSSStyleDeclaration} style
 */
function isGhost({ opacity, fontSize, color }) {
  return opacity === '0' || fontSize === '0px' || color === 'rgba(0, 0, 0, 0)';
}
