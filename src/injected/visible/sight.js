// The walk's level `seen`. It is stricter than `isVisible`, because it also knows clipping, transparency and text
// that hides in plain sight.
import { EDITOR_TRIM, editorAt } from '../dom/editors.js';
import { oncePerCall } from '../dom/memo.js';
import { withoutGhosts } from '../dom/strings.js';
import { closest, renderedParentOf } from '../dom/tree.js';
import { isRevealed, isTransparent, noteTransparent } from './reveal.js';
import { boxesOf, hidesOwnText } from './visibility.js';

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
const EVERYWHERE = { left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity };
const TRANSPARENT = /^rgba\(.*, 0\)$|\/ 0\)$/;
const EMPTY_PATH = /^inset\((50|100)%|^circle\(0(px|%)?[ )]|^polygon\((0(px|%)?[ ,]*)+\)/;
const EMPTY_CLIP = /^rect\(([01]px,? ?){4}\)/;
export const TOP_LAYER = ':modal, :popover-open';
const GUTTER_CLASS = /gutter|line-?n(um|o)/i;
const SMALLEST_READABLE_PX = 2;
/** Colours whose channels all differ by less, out of 255, look the same. */
const LEAST_CONTRAST = 6;
/** Longer text is cut down to the part in view. */
const LONG_TEXT = 1000;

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

/**
 * Whether an element is hidden as a whole, and not merely holds something that is.
 * @param {Element} element
 */
export function isHiddenItself(element) {
  const sight = sightOf(element);
  if (!sight?.visible || !showsIn(sight.clip, EVERYWHERE)) return true;
  const own = [...element.childNodes].filter(child => child instanceof Text).filter(text => /\S/.test(text.data));
  return (
    (sight.box.width * sight.box.height > 0 && !isInSight(sight)) ||
    (own.length > 0 && !own.some(text => readableText(text, sight)))
  );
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

/**
 * What can be read of a text node.
 * @param {Text} node
 * @param {Sight} sight
 */
export function readableText(node, sight) {
  return withoutGhosts(shownPartOf(node, sight));
}

/**
 * @param {Text} node
 * @param {Sight} sight
 */
function shownPartOf(node, sight) {
  const { style, clip } = sight;
  const { data } = node;
  if (!/\S/.test(data) || (sight.element.localName === 'canvas' && isInSight(sight))) return data;
  sight.text ??= textShownIn(sight);
  if (sight.text !== 'measured') return sight.text === 'all' ? data : '';
  const range = new Range();
  range.selectNodeContents(node);
  if (!showsIn(range.getBoundingClientRect(), clip)) return '';
  if (data.length < LONG_TEXT) return data;

  /**
   * The first offset from which on the rest of the text starts below that height.
   * @param {number} height
   */
  const firstBelow = height => {
    let [low, high] = [0, node.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      range.setStart(node, middle);
      range.setEnd(node, Math.min(middle + 20, node.length));
      if (range.getBoundingClientRect().bottom > height) high = middle;
      else low = middle + 1;
    }
    return low;
  };
  return data.slice(firstBelow(clip.top), firstBelow(clip.bottom + 2 * parseFloat(style.fontSize)) + 20);
}

/**
 * Whether text that has no node of its own would show in an element.
 * @param {Sight} sight
 */
export function showsGeneratedText(sight) {
  const { box, clip } = sight;
  // An element with nothing else in it may have no size.
  const place = { left: box.left - 1, top: box.top - 1, right: box.right + 1, bottom: box.bottom + 1 };
  return sight.visible && showsIn(place, clip) && !blendsIn(sight);
}

/** @param {Sight} sight */
function textShownIn(sight) {
  const { element, style, box, clip } = sight;
  if (!sight.visible || parseFloat(style.fontSize) < SMALLEST_READABLE_PX || blendsIn(sight)) return 'none';
  if (hidesOwnText(element, style, sight.display)) return 'none';
  const wholly = box.left >= clip.left && box.right <= clip.right && box.top >= clip.top && box.bottom <= clip.bottom;
  return wholly && showsIn(box, clip) && !sight.clips && (sight.display === 'inline' || style.textIndent === '0px')
    ? 'all'
    : 'measured';
}

/** @param {Sight} sight */
function blendsIn(sight) {
  const { element, style } = sight;
  const [colour, backdrop] = [style.webkitTextFillColor, backdropOf(sight)];
  if (contrasts(colour, backdrop?.background ?? '')) return false;
  for (
    let layer = sight;
    backdrop && layer.outer && layer !== backdrop.outer && !TRANSPARENT.test(colour);
    layer = layer.outer
  ) {
    if (layer.style.backgroundImage !== 'none') return false;
  }
  const outlined =
    style.textShadow !== 'none' || style.webkitTextStrokeWidth !== '0px' || element instanceof SVGElement;
  return !outlined && !closest(element, outer => getComputedStyle(outer).backgroundClip === 'text');
}

/**
 * Null where anything may lie behind the text.
 * @param {Sight} sight
 */
function backdropOf(sight) {
  const passed = [];
  let layer = sight;
  while (layer.backdrop === undefined) {
    layer.background = layer.style.backgroundColor;
    passed.push(layer);
    if (!TRANSPARENT.test(layer.background)) layer.backdrop = layer;
    else if (layer.positioned || layer.display === 'grid' || !layer.outer) layer.backdrop = null;
    else layer = layer.outer;
  }
  for (const inner of passed) inner.backdrop = layer.backdrop;
  return layer.backdrop;
}

let lastContrast = { colour: '', backdrop: '', answer: true };

/**
 * @param {string} colour
 * @param {string} backdrop
 */
function contrasts(colour, backdrop) {
  if (colour !== lastContrast.colour || backdrop !== lastContrast.backdrop) {
    const [ink, paper] = [colour, backdrop].map(written =>
      written.startsWith('rgb(') ? written.slice(4).split(',').map(parseFloat) : null,
    );
    const alike = ink && paper && ink.every((channel, index) => Math.abs(channel - paper[index]) < LEAST_CONTRAST);
    lastContrast = { colour, backdrop, answer: !alike && !TRANSPARENT.test(colour) };
  }
  return lastContrast.answer;
}
