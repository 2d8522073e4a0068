// Reads the outline of a document, of its viewport or of one element.
import { scrollerOf } from '../dom/scrolling.js';
import { withRevealed } from '../visible/reveal.js';
import { viewportArea } from '../visible/sight.js';
import { noticesOf, partsIn } from '../visible/virtual.js';
import { walk } from '../visible/walk.js';
import { learnListeners } from './listened.js';
import { Outliner } from './outline.js';
import { keepReading, takeReading } from './read_ahead.js';

/** The latest look was the usual one, at the whole viewport. The look after an action repeats the latest. */
let wasUsual = false;

/**
 * @param {Element} top
 * @param {import('../visible/sight.js').Area | null} view
 * @param {Detail} detail
 */
function read(top, view, detail) {
  const outliner = new Outliner(top, view, detail);
  if (view) outliner.keepTo(top, view);
  walk(top, 'seen', outliner, view);
  outliner.finish();
  return outliner;
}

/** Reads what the next `outline` is likely to ask for. */
export function readAhead() {
  if (!wasUsual || !learnListeners()) return;
  const outliner = read(document.documentElement, viewportArea(), 'plain');
  // Nothing tells when a canvas is drawn again.
  if (!outliner.lines.some(line => line.items.some(item => item.role === 'canvas'))) keepReading(outliner);
}

/**
 * @param {Element} top
 * @param {ReadOutline} request
 * @returns {Promise<Outline>}
 */
export async function outline(top, { part, detail, followsAction }) {
  const view = part && {
    left: part[0] * innerWidth,
    top: part[1] * innerHeight,
    right: part[2] * innerWidth,
    bottom: part[3] * innerHeight,
  };
  wasUsual = top === document.documentElement && `${part}` === '0,0,1,1' && detail === 'plain';
  const ahead = /** @type {Outliner | null} */ (takeReading());
  const readNow = () => read(top, view, detail);
  const outliner = (wasUsual && followsAction && ahead) || (view ? readNow() : await withRevealed(readNow));
  const [lines, outOfView] = [outliner.lines, outliner.outOfView()];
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
