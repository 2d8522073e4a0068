// The one walk of the rendered tree. Every reader and every text selector gets its text from here, so they agree.
import { renderedParentOf, shadowOf } from '../dom/tree.js';
import { enter, readableText, sightAround } from './sight.js';
import { hidesOwnText, isLaidOut, isRendered } from './visibility.js';

/**
 * The least that a node must be for a walk to yield it. A `hidden` node is merely in the page. A `rendered` one is
 * laid out and not hidden by style. A `seen` one is also not clipped away, transparent or too small to read.
 * @typedef {'hidden' | 'rendered' | 'seen'} Level
 * @typedef {import('./sight.js').Sight} Sight
 */

/**
 * @template {Level} L
 * @typedef {object} Visit An element that the walk is in.
 * @property {Element} element
 * @property {L extends 'seen' ? Sight : null} sight
 * @property {boolean} wantsText A visitor clears this to be spared the element's own text.
 */

/**
 * @template {Level} L
 * @typedef {object} Visitor
 * @property {(visit: Visit<L>) => boolean | (() => void)} [element] Returns false to pass over the content. A
 *   function is called after the content.
 * @property {(text: string, visit: Visit<L>) => void} text
 * @property {(element: Element, outer: Sight) => void} [unseen] Is told of an element of which nothing is seen.
 * @property {() => boolean} [isDone]
 */

/**
 * @template {Level} L
 * @typedef {Visit<L> & {next: Node | null, last: Node[] | null, end: (() => void) | null}} Open `next` and its
 *   siblings come first, and then `last` from its end.
 */

const NEVER_SHOWN = new Set([
  'head',
  'script',
  'style',
  'noscript',
  'template',
  'title',
  'desc',
  'defs',
  'symbol',
  'datalist',
]);
const FRAMES = new Set(['iframe', 'frame']);
const REPLACED = new Set([
  ...FRAMES,
  'input',
  'select',
  'textarea',
  'video',
  'audio',
  'canvas',
  'object',
  'progress',
  'meter',
]);

/**
 * Whether the browser draws something of its own in the place of an element's content.
 * @param {Element} element
 */
export function isReplaced(element) {
  return REPLACED.has(element.localName);
}

/**
 * Visits an element and what is inside it in the order in which they are drawn: through shadow roots and slots.
 * It keeps its own stack, because a page may nest deeper than calls can.
 * @template {Level} L
 * @param {Element} top
 * @param {L} level
 * @param {Visitor<L>} visitor
 * @param {import('./sight.js').Area | null} view For `seen`, the part of the viewport to look through, or null for
 *   the whole page.
 */
export function walk(top, level, visitor, view = null) {
  /** @type {Open<L>[]} */
  const open = [];
  const contentless = level === 'hidden' ? FRAMES : REPLACED;

  /**
   * @param {Element} element
   * @param {Sight | null} outer
   */
  function visit(element, outer) {
    const tag = element.localName;
    if (NEVER_SHOWN.has(tag) && (element !== top || level !== 'hidden')) return;
    if (level === 'rendered' && !isLaidOut(element)) return;
    const sight = /** @type {Visit<L>['sight']} */ (outer && enter(element, outer));
    if (outer && !sight?.visible) visitor.unseen?.(element, outer);
    if (outer && !sight) return;
    /** @type {Open<L>} */
    const opened = { element, sight, wantsText: true, next: null, last: null, end: null };
    const answer = visitor.element?.(opened) ?? true;
    if (!answer) return;
    if (answer !== true) opened.end = answer;
    if (!contentless.has(tag)) findChildren(opened, level);
    open.push(opened);
  }

  const around = level === 'seen' ? sightAround(top, view) : null;
  if (level !== 'seen' || around) visit(top, around);
  while (open.length && !visitor.isDone?.()) {
    const current = open[open.length - 1];
    const node = current.next ?? current.last?.pop();
    current.next &&= current.next.nextSibling;
    if (!node) {
      open.pop();
      current.end?.();
    } else if (node instanceof Element) {
      visit(node, current.sight);
    } else if (current.wantsText && node instanceof Text) {
      const text = current.sight ? readableText(node, current.sight) : node.data;
      if (text && (level !== 'rendered' || rendersText(current.element, text))) visitor.text(text, current);
    }
  }
}

/**
 * @param {Element} element
 * @param {string} text
 */
function rendersText(element, text) {
  return !/\S/.test(text) || (isRendered(element) && !hidesOwnText(element, getComputedStyle(element)));
}

/**
 * @param {Open<Level>} opened
 * @param {Level} level
 */
function findChildren(opened, level) {
  const { element } = opened;
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : null;
  const shadow = shadowOf(element);
  if (assigned?.length) opened.last = assigned.reverse();
  else opened.next = (shadow ?? element).firstChild;
  // A host's children that no slot takes are in the page, but not drawn.
  if (shadow && level === 'hidden')
    opened.last = [...element.children].filter(child => renderedParentOf(child) === element).reverse();
}
