// How much of a text a person can read, given its size, its colour and what clips it.
import { withoutGhosts } from '../dom/strings.js';
import { closest } from '../dom/tree.js';
import { EVERYWHERE, isInSight, showsIn, sightOf } from './sight.js';
import { hidesOwnText } from './visibility.js';

/** @typedef {import('./sight.js').Sight} Sight */

const TRANSPARENT = /^rgba\(.*, 0\)$|\/ 0\)$/;
const SMALLEST_READABLE_PX = 2;
/** Colours whose channels all differ by less, out of 255, look the same. */
const LEAST_CONTRAST = 6;
/** Longer text is cut down to the part in view. */
const LONG_TEXT = 1000;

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
