// Elements in words, for receipts and errors.
import { rowCaptionOf } from './contexts.js';
import { numberOf } from '../dom/nodes.js';
import { isWidgetRole, roleOf } from './roles.js';
import { likeness, shorten } from '../dom/strings.js';
import { closest, descendantsOf } from '../dom/tree.js';
import { textStart } from '../visible/text.js';
import { isSeen } from '../visible/sight.js';
import { titleOf } from './titles.js';
import { isVisible } from '../visible/visibility.js';

const NAME_LENGTH = 80;
const LISTED = 4;

/**
 * @param {Element} element
 * @returns {Description}
 */
export function describe(element) {
  const role = roleOf(element);
  const visible = isVisible(element);
  return {
    node: numberOf(element),
    tag: element.localName,
    type: element instanceof HTMLInputElement ? element.type : '',
    role,
    name: shorten(titleOf(element), NAME_LENGTH),
    visible,
    context: isWidgetRole(role) && role !== 'link' ? rowCaptionOf(element) : '',
  };
}

/**
 * The control that a click on an element is for, if the element is only its text or its icon.
 * @param {Element} element
 */
export function controlAround(element) {
  if (roleOf(element) && roleOf(element) !== 'img' && roleOf(element) !== 'none') return element;
  return closest(element, outer => /^(button|link|tab|option|menuitem.*|treeitem)$/.test(roleOf(outer))) ?? element;
}

/**
 * Such as `button "Buy"`, or `div#wall` for one with no name.
 * @param {Element} element
 */
export function phrase(element) {
  const { tag, role, name, context } = describe(element);
  const id = element.getAttribute('id');
  const [className] = name ? [] : element.classList;
  const kind =
    role ||
    shorten(id ? `${tag}#${id}` : className ? `${tag}.${className}` : tag, NAME_LENGTH).replace(/[^\w#.…-]/g, '_');
  return `${kind}${name && ` ${JSON.stringify(name)}`}${context && !name.includes(context) ? ` in ${JSON.stringify(context)}` : ''}`;
}

/**
 * Names what covers an element: the whole dialog or bar, and the controls that might dismiss it.
 * @param {Element} hit
 * @param {Element} covered
 */
export function phraseCover(hit, covered) {
  const layer = closest(
    hit,
    element =>
      ['dialog', 'alertdialog'].includes(roleOf(element)) ||
      ['fixed', 'sticky'].includes(getComputedStyle(element).position),
  );
  // A dialog's backdrop is often its sibling.
  const dialog = [...document.querySelectorAll('dialog[open], [role=dialog], [role=alertdialog]')].findLast(
    open => isVisible(open) && !open.contains(covered),
  );
  const isBackdrop =
    layer && !textStart(layer) && layer.clientWidth >= innerWidth * 0.9 && layer.clientHeight >= innerHeight * 0.9;
  const cover =
    dialog && (isBackdrop || layer?.contains(dialog)) ? dialog : layer && !layer.contains(covered) ? layer : hit;
  const controls = descendantsOf(cover).elements.filter(element => isWidgetRole(roleOf(element)) && isSeen(element));
  const offered = controls.length ? `. It has: ${controls.slice(0, LISTED).map(phrase).join(', ')}` : '';
  return `is covered by ${phrase(cover)}${offered}`;
}

/**
 * The visible elements most like what a selector's last part asked for.
 * @param {Part[]} parts
 * @param {Element[]} elements
 */
export function nearest(parts, elements) {
  const part = parts.findLast(part => part.kind !== 'nth');
  if (!part) return [];
  const source = 'css' in part ? part.css : 'xpath' in part ? part.xpath : null;
  const wanted =
    source?.match(/[\p{L}\p{N}_-]+/gu)?.at(-1) ??
    ('text' in part ? part.text : 'name' in part ? part.name : null) ??
    '';
  const candidates = elements.flatMap(element => {
    const role = roleOf(element);
    const [id, testid] = [element.getAttribute('id'), element.getAttribute('data-testid')];
    const hasOwnText = () => [...element.childNodes].some(child => child instanceof Text && child.data.trim());
    if (!(isWidgetRole(role) || id || testid || hasOwnText()) || !isSeen(element)) return [];
    const handles = source || part.kind === 'testid' ? [id && `#${id}`, testid && `testid=${testid}`] : [];
    const scored = [...handles, ''].flatMap(handle => {
      if (handle === null) return [];
      const text = handle
        ? handle.replace(/^#|^testid=/, '')
        : isWidgetRole(role) || hasOwnText()
          ? titleOf(element)
          : '';
      const bonus = (isWidgetRole(role) ? 0.15 : 0) + (part.kind === 'role' && part.role === role ? 0.3 : 0);
      return [{ element, handle, score: (text ? likeness(wanted, text) : 0) + bonus }];
    });
    return scored.sort((a, b) => b.score - a.score).slice(0, 1);
  });
  return candidates
    .filter(candidate => candidate.score >= 0.15)
    .sort((a, b) => b.score - a.score)
    .slice(0, 3 * LISTED)
    .map(({ element, handle, score }) => {
      const text = phrase(element);
      return { text: handle && !text.includes(handle) ? `${text} (${shorten(handle, NAME_LENGTH)})` : text, score };
    });
}
