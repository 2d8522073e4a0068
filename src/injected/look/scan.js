// Reads the outline of a document, of its viewport or of one element.
import { scrollerOf } from '../dom/scrolling.js';
import { withRevealed } from '../visible/reveal.js';
import { noticesOf, partsIn } from '../visible/virtual.js';
import { walk } from '../visible/walk.js';
import { Outliner } from './outline.js';

/**
 * @param {Element} top
 * @param {ReadOutline} request
 * @returns {Promise<Outline>}
 */
export async function outline(top, { part, detail }) {
  const view = part && {
    left: part[0] * innerWidth,
    top: part[1] * innerHeight,
    right: part[2] * innerWidth,
    bottom: part[3] * innerHeight,
  };
  const read = () => {
    const outliner = new Outliner(top, view, detail);
    if (view) outliner.keepTo(top, view);
    walk(top, 'seen', outliner, view);
    return { lines: outliner.finish(), outOfView: outliner.outOfView() };
  };
  const { lines, outOfView } = view ? read() : await withRevealed(read);
  const partial = view ? [] : noticesOf(partsIn(top));
  const {
    scrollLeft: x,
    scrollTop: y,
    scrollWidth,
    scrollHeight,
    clientWidth,
    clientHeight,
  } = scrollerOf(document.documentElement);
  const scroll = {
    x,
    y,
    maxX: scrollWidth - clientWidth,
    maxY: scrollHeight - clientHeight,
    width: innerWidth,
    height: innerHeight,
  };
  return { lines, outOfView, partial, title: document.title, scroll, origin: { x: scrollX, y: scrollY } };
}
