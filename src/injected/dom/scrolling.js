// Scrolling by position.
import { forgetAnswers } from './memo.js';
import { closest, elementAt, renderedParentOf } from './tree.js';

/** A frame that is out of view is never painted. */
const PAINT_TIMEOUT_MS = 100;

/** Without scripts no timer fires, and no scroll changes anything. */
export function runsScripts() {
  return matchMedia('(scripting: enabled)').matches;
}

/** @param {number} ms */
export function sleep(ms) {
  return new Promise(done => setTimeout(done, ms));
}

/** Ends after the page has heard of a scroll, and has drawn. */
export function nextPaint() {
  return new Promise(done => {
    requestAnimationFrame(() => setTimeout(done));
    setTimeout(done, PAINT_TIMEOUT_MS);
  });
}

/**
 * @param {() => boolean} isSo
 * @param {number} most
 */
export async function paintUntil(isSo, most) {
  const since = performance.now();
  do await nextPaint();
  while (!isSo() && performance.now() - since < most);
  forgetAnswers();
}

/**
 * Runs something that scrolls, and then puts all that is around these elements back where it was.
 * @template T
 * @param {Element[]} elements
 * @param {() => Promise<T>} work
 */
export async function keepingScroll(elements, work) {
  /** @type {Map<Element, ScrollToOptions>} */
  const positions = new Map();
  for (const element of elements) {
    for (
      let outer = /** @type {Element | null} */ (element);
      outer && !positions.has(outer);
      outer = renderedParentOf(outer)
    )
      positions.set(outer, { left: outer.scrollLeft, top: outer.scrollTop, behavior: 'instant' });
  }
  try {
    return await work();
  } finally {
    for (const [outer, position] of positions)
      if (outer.scrollTop !== position.top || outer.scrollLeft !== position.left) outer.scrollTo(position);
    await nextPaint();
  }
}

/** @param {Element} element */
export function canScroll(element) {
  const { overflowX, overflowY } = getComputedStyle(element);
  return (
    (/auto|scroll/.test(overflowY) && element.scrollHeight > element.clientHeight) ||
    (/auto|scroll/.test(overflowX) && element.scrollWidth > element.clientWidth)
  );
}

/**
 * What scrolls for an element. Many apps leave the page still and scroll a pane in the middle.
 * @param {Element} element
 */
export function scrollerOf(element) {
  const page = document.scrollingElement ?? document.documentElement;
  if (element !== document.documentElement)
    return closest(element, outer => outer === page || canScroll(outer)) ?? page;
  const pageScrolls = page.scrollHeight > page.clientHeight || page.scrollWidth > page.clientWidth;
  return (pageScrolls ? null : closest(elementAt({ x: innerWidth / 2, y: innerHeight / 2 }), canScroll)) ?? page;
}

/**
 * @param {Element} element
 * @param {ScrollBy} request
 * @returns {ScrolledTo}
 */
export function scroll(element, { x, y, relative }) {
  const scroller = scrollerOf(element);
  scroller[relative ? 'scrollBy' : 'scrollTo']({ left: x ?? undefined, top: y ?? undefined, behavior: 'instant' });
  const { scrollLeft, scrollTop, scrollWidth, scrollHeight, clientWidth, clientHeight } = scroller;
  return { x: scrollLeft, y: scrollTop, maxX: scrollWidth - clientWidth, maxY: scrollHeight - clientHeight };
}

/** The pane that scrolls in the page's place, if one does and it takes most of the viewport's height. */
export function mainPane() {
  const page = document.scrollingElement ?? document.documentElement;
  if (page.scrollHeight > page.clientHeight + 1) return null;
  const isMain = (/** @type {Element} */ outer) =>
    outer !== page &&
    outer.scrollHeight > outer.clientHeight + 1 &&
    canScroll(outer) &&
    outer.clientHeight > innerHeight / 2 &&
    outer.clientWidth > innerWidth / 3;
  return (
    [0.5, 0.75, 0.25]
      .map(share => closest(elementAt({ x: innerWidth * share, y: innerHeight / 2 }), isMain))
      .find(Boolean) ?? null
  );
}
