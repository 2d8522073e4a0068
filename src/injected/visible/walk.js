// The one walk of the rendered tree. Every reader and every text selector gets its text from here, so they agree.
import { documentOf, drawnLinesOf } from '../dom/editors.js';
import { oncePerCall } from '../dom/memo.js';
import { keptSearch } from '../dom/structure.js';
import { contains, renderedParentOf, shadowOf } from '../dom/tree.js';
import { formulaOf } from './formulas.js';
import { generatedText, mayGenerate } from './generated.js';
import { childrenByPlace } from './order.js';
import { raisedMarkOf } from './raised.js';
import { readableText, showsGeneratedText } from './legibility.js';
import { enter, outermost, showsIn, sightAround, TOP_LAYER } from './sight.js';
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
 * @property {(element: Element) => boolean} [skips] Is asked before anything is read of an element.
 * @property {(visit: Visit<L>) => boolean | (() => void)} [element] Returns false to pass over the content. A
 *   function is called after the content.
 * @property {(text: string, visit: Visit<L>, isGenerated?: boolean) => void} text
 * @property {(element: Element, outer: Sight) => void} [unseen] Is told of an element of which nothing is seen.
 * @property {(element: Element) => void} [departs] Is told of an element whose text the walk gives otherwise than
 *   `innerText` would.
 * @property {() => boolean} [isDone]
 */

/**
 * @template {Level} L
 * @typedef {Visit<L> & {next: Node | null, last: Node[] | null, after: string, end: (() => void) | null}} Open `next`
 *   and its siblings come first, then `last` from its end, and then the text `after`.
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

const searchLayers = keptSearch();
const topLayer = oncePerCall(() =>
  [...searchLayers('dialog, [popover]'), document.fullscreenElement ?? []]
    .flat()
    .filter(layer => layer.matches(TOP_LAYER)),
);

/**
 * Whether the browser draws something of its own in the place of an element's content.
 * @param {Element} element
 */
export function isReplaced(element) {
  return REPLACED.has(element.localName);
}

/**
 * Visits an element and what is inside it in the order in which they are drawn: through shadow roots and slots, with
 * the text that CSS generates. At the level `seen`, children also come in the order of their places.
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
    if (visitor.skips?.(element)) return;
    const tag = element.localName;
    if (NEVER_SHOWN.has(tag) && (element !== top || level !== 'hidden')) return;
    if (level === 'rendered' && !isLaidOut(element)) return;
    const sight = /** @type {Visit<L>['sight']} */ (outer && enter(element, outer));
    if (outer && !sight?.visible) {
      visitor.unseen?.(element, outer);
      if (element.checkVisibility()) visitor.departs?.(element);
    }
    if (outer && !sight) return visitTopLayerIn(element, outer);
    /** @type {Open<L>} */
    const opened = { element, sight, wantsText: true, next: null, last: null, after: '', end: null };
    const answer = visitor.element?.(opened) ?? true;
    if (!answer) return;
    if (answer !== true) opened.end = answer;
    open.push(opened);
    if (sight?.editor?.content === element) return addCode(opened, sight);
    const formula = sight && formulaOf(element);
    if (sight && formula !== null) {
      visitor.departs?.(element);
      return void (opened.wantsText && showsGeneratedText(sight) && visitor.text(formula, opened));
    }
    if (contentless.has(tag) && !(sight && tag === 'canvas' && hasFallback(element))) return;
    const placed = sight && childrenByPlace(sight);
    if (placed) visitor.departs?.(element);
    if (placed) opened.last = placed.reverse();
    else findChildren(opened, level);
    if (opened.wantsText) addGenerated(opened);
  }

  /**
   * The top layer shows whatever hides its ancestors, as long as they are laid out.
   * @param {Element} element
   * @param {Sight} outer
   */
  function visitTopLayerIn(element, outer) {
    const inside = topLayer().filter(layer => layer !== element && contains(element, layer));
    const last = inside.filter(layer => !inside.some(other => other !== layer && contains(other, layer))).reverse();
    const sight = /** @type {Visit<L>['sight']} */ (outermost(outer));
    if (last.length) open.push({ element, sight, wantsText: false, next: null, last, after: '', end: null });
  }

  /**
   * @param {Open<L>} opened
   * @param {Sight} sight
   */
  function addCode(opened, { editor, clip }) {
    visitor.departs?.(opened.element);
    if (!editor || !opened.wantsText) return;
    const drawn = () =>
      drawnLinesOf(editor).filter(({ box }) => !view || showsIn({ ...clip, top: box.top, bottom: box.bottom }, clip));
    visitor.text(
      (view ? null : documentOf(editor)) ??
        drawn()
          .map(line => line.text)
          .join('\n'),
      opened,
    );
  }

  /** @param {Open<L>} opened */
  function addGenerated(opened) {
    const { element, sight } = opened;
    let before = sight?.visible ? raisedMarkOf(sight) : '';
    if (before) opened.after = ')';
    if (mayGenerate(element, sight !== null) && (sight ? showsGeneratedText(sight) : isRendered(element))) {
      before += generatedText(element, '::before');
      opened.after = generatedText(element, '::after') + opened.after;
    }
    if (before || opened.after) visitor.departs?.(element);
    if (before) visitor.text(before, opened, true);
  }

  const around = level === 'seen' ? sightAround(top, view) : null;
  if (level !== 'seen' || around) visit(top, around);
  while (open.length && !visitor.isDone?.()) {
    const current = open[open.length - 1];
    const node = current.next ?? current.last?.pop();
    current.next &&= current.next.nextSibling;
    if (!node) {
      open.pop();
      if (current.after) visitor.text(current.after, current, true);
      current.end?.();
    } else if (node instanceof Element) {
      // A cell may come from another part of its row.
      const isForeign =
        current.sight &&
        !current.next &&
        current.element.hasAttribute('aria-rowindex') &&
        renderedParentOf(node) !== current.element;
      const outer = isForeign ? sightAround(node, view) : current.sight;
      if (outer || !isForeign) visit(node, outer);
    } else if (current.wantsText && node instanceof Text) {
      const text = current.sight ? readableText(node, current.sight) : node.data;
      if (text !== node.data) visitor.departs?.(current.element);
      if (text && (level !== 'rendered' || rendersText(current.element, text))) visitor.text(text, current);
    }
  }
}

/**
 * Whether its content stands for what it shows, and is not an apology to browsers that have no canvas.
 * @param {Element} canvas
 */
function hasFallback(canvas) {
  return (
    canvas.firstChild !== null && !/browser|support/i.test(canvas.textContent.length < 200 ? canvas.textContent : '')
  );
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
