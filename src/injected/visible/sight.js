// The walk's level `seen`. It is stricter than `isVisible`, because it also knows clipping and transparency.
import { EDITOR_TRIM, editorAt } from '../dom/editors.js';
import { oncePerCall } from '../dom/memo.js';
import { renderedParentOf } from '../dom/tree.js';
import { isRevealed, isTransparent, noteTransparent } from './reveal.js';
import { boxesOf } from './visibility.js';

/**
 * @typedef {{left: number, top: number, right: number, bottom: number}} Area
 * @typedef {import('../dom/editors.js').Editor} Editor
 * @typedef {Area & {width: number, height: number}} Box
 *
 * @typedef {object} Sight What an element's content inherits.
 * @property {Element} element
 * @property {Area} clip Where content in the flow can show.
 * @property {Area} absoluteClip Where absolutely positioned content can.
 * @property {Area} fixedClip Where fixed content can.
 * @property {boolean} scrolls What a scroll would bring in counts as seen.
 * @property {Sight | null} outer
 * @property {CSSStyleDeclaration} style Each read of it costs a microsecond or more, so what follows is kept.
 * @property {string} display
 * @property {boolean} visible
 * @property {boolean} positioned
 * @property {boolean} clips Its overflow is not visible.
 * @property {Box} box
 * @property {boolean} isStruck
 * @property {boolean} inPre
 * @property {boolean} isFallback It is a canvas's fallback content, which stands for what the canvas shows.
 * @property {Editor | null} editor The code editor that it is a part of.
 * @property {Sight | null | undefined} backdrop The one whose plain colour is behind its text; undefined until asked.
 * @property {string} background Its own colour, once `backdrop` is known.
 * @property {'none' | 'all' | 'measured' | undefined} text How much of its own text shows; undefined until asked.
 */

/** @type {Area} */
export const EVERYWHERE = { left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity };
const EMPTY_PATH = /^inset\((50|100)%|^circle\(0(px|%)?[ )]|^polygon\((0(px|%)?[ ,]*)+\)/;
const EMPTY_CLIP = /^rect\(([01]px,? ?){4}\)/;
export const TOP_LAYER = ':modal, :popover-open';
const GUTTER_CLASS = /gutter|line-?n(um|o)/i;

/**
 * @param {Area} a
 * @param {Area} b
 * @returns {Area}
 */
export function overlap(a, b) {
  return {
    left: Math.max(a.left, b.left),
    top: Math.max(a.top, b.top),
    right: Math.min(a.right, b.right),
    bottom: Math.min(a.bottom, b.bottom),
  };
}

/**
 * Whether more than a speck of a box lies in an area.
 * @param {Area} box
 * @param {Area} area
 */
export function showsIn(box, area) {
  return (
    Math.min(box.right, area.right) - Math.max(box.left, area.left) > 1 &&
    Math.min(box.bottom, area.bottom) - Math.max(box.top, area.top) > 1
  );
}

/** @type {() => Area} */
export const viewportArea = oncePerCall(() => ({ left: 0, top: 0, right: innerWidth, bottom: innerHeight }));

/** The boxes that have been measured ahead of a walk. */
export const measured = oncePerCall(() => /** @type {Map<Element, DOMRect>} */ (new Map()));

/**
 * Plain numbers, which are much cheaper to read again than a DOMRect's.
 * @param {Element} element
 * @returns {Box}
 */
function boxOf(element) {
  const { x, y, width, height } = measured().get(element) ?? element.getBoundingClientRect();
  return { left: x, top: y, right: x + width, bottom: y + height, width, height };
}

/** The sight inside each element that has been asked about, for the whole page. */
const pageSights = oncePerCall(() => /** @type {Map<Element, Sight | null>} */ (new Map()));

/**
 * The sight with which to enter an element from outside; null if something around it hides it.
 * @param {Element} element
 * @param {Area | null} view The part of the viewport to look through, or null for the whole page.
 * @returns {Sight | null}
 */
export function sightAround(element, view) {
  const parent = renderedParentOf(element);
  if (!view && parent && pageSights().has(parent)) return pageSights().get(parent) ?? null;
  const root = document.documentElement;
  const style = getComputedStyle(root);
  const leftToRight = getComputedStyle(document.body ?? root).direction === 'ltr';
  const clip = view ?? {
    ...EVERYWHERE,
    ...(leftToRight ? { left: -scrollX } : { right: innerWidth - scrollX }),
    top: -scrollY,
  };
  /** @type {Sight | null} */
  let sight = {
    element: root,
    clip,
    absoluteClip: clip,
    fixedClip: view ?? viewportArea(),
    scrolls: !view,
    outer: null,
    style,
    display: style.display,
    visible: style.visibility === 'visible',
    positioned: false,
    clips: false,
    box: boxOf(root),
    isStruck: false,
    inPre: false,
    isFallback: false,
    editor: null,
    backdrop: null,
    background: 'rgb(255, 255, 255)',
    text: undefined,
  };
  if (!style.colorScheme.includes('dark')) sight.backdrop = sight;
  const ancestors = [];
  for (let outer = renderedParentOf(element); outer; outer = renderedParentOf(outer)) ancestors.push(outer);
  const page = sight;
  for (const outer of ancestors.reverse())
    sight = sight || !isInTopLayer(outer) ? sight && enter(outer, sight) : enter(outer, page);
  return sight ?? (isInTopLayer(element) ? page : null);
}

/**
 * The sight inside an element; null if nothing of it can be seen.
 * @param {Element} element
 * @param {Sight} outer
 * @returns {Sight | null}
 */
export function enter(element, outer) {
  if (!outer.scrolls) return sightInside(element, outer);
  const sights = pageSights();
  let sight = sights.get(element);
  if (sight === undefined) sights.set(element, (sight = sightInside(element, outer)));
  return sight;
}

/**
 * @param {Element} element
 * @param {Sight} outer
 * @returns {Sight | null}
 */
function sightInside(element, outer) {
  const style = getComputedStyle(element);
  const { display, position } = style;
  if (outer.isFallback || outer.element.localName === 'canvas') {
    const isShown = display !== 'none' && isInSight(outer);
    return isShown ? { ...outer, element, outer, style, display, isFallback: true, text: 'all' } : null;
  }
  if (display !== 'contents' && !element.checkVisibility()) return null;
  const box = boxOf(element);
  if (isTransparent(element, style) && !(outer.scrolls && isRevealed(element, box))) {
    if (outer.scrolls && showsIn(box, outer.clip)) noteTransparent(element, position, box);
    return null;
  }
  const classes = element.getAttribute('class') ?? '';
  if (isGutter(element, classes, style, outer)) return null;
  const positioned = position !== 'static';
  const { clipPath } = style;
  if ((clipPath !== 'none' && EMPTY_PATH.test(clipPath)) || (positioned && EMPTY_CLIP.test(style.clip))) return null;

  const floats = position === 'fixed' || position === 'absolute';
  // The top layer escapes whatever clips or transforms its ancestors.
  const holder = floats && isInTopLayer(element) ? outermost(outer) : outer;
  let clip = position === 'fixed' ? holder.fixedClip : floats ? holder.absoluteClip : outer.clip;
  const boxed = display !== 'inline';
  const clips = boxed && display !== 'contents' && style.overflow !== 'visible';
  // The overflow of these two applies to the viewport.
  if (clips && !element.matches('html, body')) clip = clipInside(element, style, box, clip, outer.scrolls);
  if (boxed && !clips && /paint|content|strict/.test(style.contain) && style.contentVisibility === 'visible')
    clip = overlap(clip, box);
  const holdsFixed = boxed && style.transform !== 'none';
  return {
    element,
    clip,
    absoluteClip: positioned || holdsFixed ? clip : outer.absoluteClip,
    fixedClip: holdsFixed ? clip : holder.fixedClip,
    scrolls: outer.scrolls,
    outer,
    style,
    display,
    visible: style.visibility === 'visible',
    positioned,
    clips,
    box,
    isStruck:
      (outer.isStruck && !floats && !display.startsWith('inline-')) ||
      style.textDecorationLine.includes('line-through'),
    inPre: outer.inPre || element.localName === 'pre',
    isFallback: false,
    editor: (classes && editorAt(element, classes)) || outer.editor,
    backdrop: undefined,
    background: '',
    text: undefined,
  };
}

/** @param {Element} element */
function isInTopLayer(element) {
  return element.matches(TOP_LAYER);
}

/**
 * Whether it only numbers the lines of some code.
 * @param {Element} element
 * @param {string} classes
 * @param {CSSStyleDeclaration} style
 * @param {Sight} outer
 */
function isGutter(element, classes, style, outer) {
  if (outer.editor) return element.matches(EDITOR_TRIM);
  const mayBe = GUTTER_CLASS.test(classes)
    ? outer.inPre || /mono/i.test(style.fontFamily) || element.querySelector('pre')
    : outer.inPre && style.userSelect === 'none' && outer.style.userSelect !== 'none';
  return Boolean(mayBe) && /^\s*\d[\d\s]*$/.test(element.textContent);
}

/**
 * Whether its text is code, whose spaces and blank lines matter.
 * @param {Sight} sight
 */
export function isCode({ inPre, editor, element, style }) {
  if (editor?.content === element) return true;
  return /^(preserve|break-spaces)$/.test(style.whiteSpaceCollapse) && (inPre || /mono/i.test(style.fontFamily));
}

/**
 * The sight inside any element, for the whole page.
 * @param {Element} element
 */
export function sightOf(element) {
  const around = sightAround(element, null);
  return around && enter(element, around);
}

/**
 * Whether a person could see an element, if need be after scrolling.
 * @param {Element} element
 */
export function isSeen(element) {
  const sight = sightOf(element);
  if (!sight?.visible) return false;
  return isInSight(sight) || boxesOf(element).some(box => showsIn(box, sight.clip));
}

/** @param {Sight} sight */
export function outermost(sight) {
  while (sight.outer) sight = sight.outer;
  return sight;
}

/**
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @param {Area} box
 * @param {Area} clip
 * @param {boolean} scrolls
 */
function clipInside(element, { overflowX, overflowY }, box, clip, scrolls) {
  const [across, down] = [overflowX !== 'visible', overflowY !== 'visible'];
  const inside = overlap(clip, {
    left: across ? box.left : -Infinity,
    right: across ? box.right : Infinity,
    top: down ? box.top : -Infinity,
    bottom: down ? box.bottom : Infinity,
  });
  if (!scrolls || !showsIn(inside, EVERYWHERE)) return inside;
  /** @param {string} overflow */
  const reach = overflow => (overflow === 'auto' || overflow === 'scroll' ? 1 : 0);
  const [wide, tall] = [
    reach(overflowX) * (element.scrollWidth - element.clientWidth),
    reach(overflowY) * (element.scrollHeight - element.clientHeight),
  ];
  return { left: inside.left - wide, right: inside.right + wide, top: inside.top - tall, bottom: inside.bottom + tall };
}

/**
 * Whether an element's own box is in sight. It may have content in sight even if not.
 * @param {Sight} sight The one inside it.
 */
export function isInSight({ visible, box, clip }) {
  return visible && showsIn(box, clip);
}
