// Accessible names, after the W3C's computation.
import { perCall } from '../dom/memo.js';
import { isWidgetRole, roleOf } from './roles.js';
import { collapse } from '../dom/strings.js';
import { labelsOf, renderedChildrenOf, rootOf } from '../dom/tree.js';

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
const MAX_NAME_DEPTH = 64;
const MAX_NAME_LENGTH = 2000;

/**
 * @typedef {object} Naming
 * @property {Element} source The element that gives the name.
 * @property {Element | null} named The element that gets it, which has no say inside its own label.
 * @property {boolean} [referenced] It was reached by `aria-labelledby`, which is not followed twice.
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
  return element.getAttribute('placeholder') ?? element.getAttribute('aria-placeholder') ?? '';
}

/**
 * The text of a label, without that of the control inside it.
 * @param {Element} label
 * @param {Element} control
 */
export function labelText(label, control) {
  return contentOf(label, naming(label, control));
}

/**
 * The name that `aria-labelledby` gives.
 * @param {Element} element
 */
export function referencedName(element) {
  const ids = element.getAttribute('aria-labelledby')?.trim().split(/\s+/);
  return !ids
    ? ''
    : ids
        .map(id => {
          const source = rootOf(element).getElementById(id);
          return source
            ? textOf(source, { ...naming(source, source === element ? null : element), referenced: true })
            : '';
        })
        .join(' ')
        .trim();
}

/**
 * @param {Element} source
 * @param {Element | null} named
 * @returns {Naming}
 */
function naming(source, named) {
  return { source, named, depth: 0 };
}

/**
 * Hidden content counts where the element that gives the name is itself hidden.
 * @param {Naming} state
 */
function countsHidden({ source }) {
  return !source.checkVisibility({ visibilityProperty: true }) && getComputedStyle(source).display !== 'contents';
}

/**
 * The name from an element's own attributes, labels or caption.
 * @param {Element} element
 * @param {Naming} state
 * @returns {string}
 */
function givenName(element, state) {
  const label = element.getAttribute('aria-label')?.trim();
  if (label) return label;
  const labels =
    state.depth === 0
      ? labelsOf(element).filter(
          label => label.checkVisibility({ visibilityProperty: true }) || !element.checkVisibility(),
        )
      : [];
  const labelled = labels
    .map(source => labelText(source, element))
    .join(' ')
    .trim();
  if (labelled) return labelled;
  if (element instanceof HTMLInputElement) {
    if (element.type === 'image') return element.alt || element.value || element.title || 'Submit';
    if (element.type === 'submit') return element.getAttribute('value') ?? 'Submit';
    if (element.type === 'reset') return element.getAttribute('value') ?? 'Reset';
    return element.type === 'button' ? element.value : '';
  }
  if (element.localName === 'img' || element.localName === 'area') return element.getAttribute('alt') ?? '';
  if (element instanceof HTMLOptionElement || element instanceof HTMLOptGroupElement) return element.label;
  const captionTag = CAPTIONS.get(element.localName);
  return captionTag ? (element.querySelector(`:scope > ${captionTag}`)?.textContent ?? '') : '';
}

/**
 * What an element adds to the name of another.
 * @param {Element} element
 * @param {Naming} state
 * @returns {string}
 */
function textOf(element, state) {
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map(option => option.label).join(' ');
  const role = roleOf(element);
  if (element.matches('input, textarea') && isWidgetRole(role) && !NAMED_BY_CONTENT.has(role)) {
    const field = /** @type {HTMLInputElement} */ (element);
    return field.type === 'password' ? '' : field.value;
  }
  const given =
    (state.referenced ? '' : referencedName(element)) || givenName(element, { ...state, depth: state.depth + 1 });
  if (given) return ` ${given} `;
  const content = contentOf(element, state);
  const title = role === 'none' ? null : element.getAttribute('title');
  return content.trim() || !title ? content : ` ${title} `;
}

/**
 * @param {Element} element
 * @param {Naming} state
 */
function contentOf(element, state) {
  if (state.depth > MAX_NAME_DEPTH) return '';
  let text = generatedText(element, '::before');
  for (const child of renderedChildrenOf(element)) {
    if (text.length > MAX_NAME_LENGTH) break;
    if (child instanceof Text) text += child.data;
    if (!(child instanceof Element) || child === state.named || child.matches('script, style, noscript, template'))
      continue;
    const style = getComputedStyle(child);
    const { display } = style;
    const hidden = display === 'none' || style.visibility !== 'visible';
    if (isGhost(style) && collapse(element.textContent ?? '') !== collapse(child.textContent ?? '')) continue;
    if ((hidden && !countsHidden(state)) || child.getAttribute('aria-hidden') === 'true') continue;
    const inner = textOf(child, { ...state, depth: state.depth + 1 });
    const joined = (display === 'inline' || display === 'contents') && child.localName !== 'br';
    text += joined ? inner : ` ${inner} `;
  }
  return text + generatedText(element, '::after');
}

/**
 * @param {Element} element
 * @param {string} pseudo
 */
function generatedText(element, pseudo) {
  const { content } = getComputedStyle(element, pseudo);
  // The last string is the alternative text where there is one. Icon fonts use private code points.
  const text = content.endsWith('"') && /"((?:[^"\\]|\\.)*)"$/.exec(content)?.[1];
  if (!text) return '';
  const unescaped = text.replace(/\\a ?/g, ' ').replace(/\\(.)/g, '$1');
  return /[\p{L}\p{N}]/u.test(unescaped) || !element.hasAttribute('title') ? unescaped.replace(/\p{Co}/gu, '') : '';
}

/**
 * Text beside the visible words that is hidden in a way no one uses to help screen readers. Chrome
 * counts it, but it is only a way to slip words to a model.
 * @param {CSSStyleDeclaration} style
 */
function isGhost({ opacity, fontSize, color }) {
  return opacity === '0' || fontSize === '0px' || color === 'rgba(0, 0, 0, 0)';
}
