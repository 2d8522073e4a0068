// Scrolling by position.
import { closest, elementAt } from './tree.js';

/** @param {Element} element */
export function canScroll(element) {
  const { overflowX, overflowY } = getComputedStyle(element);
  return (
    (element.scrollHeight > element.clientHeight && /auto|scroll/.test(overflowY)) ||
    (element.scrollWidth > element.clientWidth && /auto|scroll/.test(overflowX))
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
