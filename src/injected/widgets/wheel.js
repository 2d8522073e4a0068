// Scrolls what moves only for a wheel: editors, grids, virtual lists and maps.
import { editorOf } from '../dom/editors.js';
import { numberOf } from '../dom/nodes.js';
import { canScroll, scroll, scrollerOf } from '../dom/scrolling.js';
import { closest, elementAt } from '../dom/tree.js';
import { drawn, startRoutine, until } from './routine.js';

const REACTION_MS = 200;
const MOST_TURNS = 5;
/** A smaller box that clips is a line or a label. */
const LEAST_PANE_PX = 48;

/**
 * The content of such a pane is scrolled, or else moved by a style.
 * @param {Element} pane
 * @returns {ScrolledTo}
 */
function positionIn(pane) {
  const frame = pane.getBoundingClientRect();
  const boxes = [editorOf(pane)?.content ?? pane.firstElementChild ?? pane].map(inner => inner.getBoundingClientRect());
  const [x, y] = [frame.left + pane.clientLeft - boxes[0].left, frame.top + pane.clientTop - boxes[0].top];
  const at = { x: pane.scrollLeft || Math.max(x, 0), y: pane.scrollTop || Math.max(y, 0) };
  const isMoved = editorOf(pane) || (!pane.scrollTop && !pane.scrollLeft && x + y > 0);
  const [width, height] = isMoved ? [boxes[0].width, boxes[0].height] : [pane.scrollWidth, pane.scrollHeight];
  return { ...at, maxX: Math.max(width - pane.clientWidth, at.x), maxY: Math.max(height - pane.clientHeight, at.y) };
}

/**
 * What may take a wheel for itself before any scroller of the browser's does.
 * @param {Element} element
 * @param {ScrollBy} request
 */
function paneOf(element, { x, y }) {
  const isPage = element === document.documentElement;
  const scroller = scrollerOf(element);
  /** @param {Element} outer */
  const overflows = outer =>
    (y !== null && outer.scrollHeight > outer.clientHeight + 1) ||
    (x !== null && outer.scrollWidth > outer.clientWidth + 1);
  if (isPage && overflows(scroller)) return null;
  const start = isPage ? elementAt({ x: innerWidth / 2, y: innerHeight / 2 }) : element;
  /** @param {Element} outer */
  const clips = outer =>
    outer.clientHeight >= LEAST_PANE_PX &&
    (outer.localName === 'canvas' ||
      (/hidden|clip/.test(getComputedStyle(outer).overflow) &&
        (outer === element || overflows(outer) || positionIn(outer).y > 1)));
  const editor = start && editorOf(start);
  if (editor) return closest(editor.content, outer => outer === editor.root || canScroll(outer));
  const pane = closest(
    start,
    outer => outer.matches('html, body') || (canScroll(outer) && overflows(outer)) || clips(outer),
  );
  return pane && !pane.matches('html, body') ? pane : overflows(scroller) ? null : start;
}

/**
 * @param {Element} element
 * @param {Element} pane
 * @param {ScrollBy} request
 * @returns {import('./routine.js').Routine}
 */
async function* turnWheel(element, pane, request) {
  const [start, outer] = [positionIn(pane), scroll(element, { x: 0, y: 0, relative: true })];
  /** @param {'x' | 'y'} axis */
  const goal = axis =>
    Math.max((request[axis] ?? (request.relative ? 0 : start[axis])) + (request.relative ? start[axis] : 0), 0);
  const place = () => JSON.stringify(positionIn(pane));
  /** @type {WheelEvent[]} */
  const events = [];
  const listener = new AbortController();
  addEventListener('wheel', event => events.push(event), { capture: true, passive: true, signal: listener.signal });
  // A pane chooses for itself how far a turn moves it.
  let [scale, hasMoved] = [1, false];
  for (let turn = 0; turn < MOST_TURNS; turn++) {
    const [from, before] = [positionIn(pane), place()];
    const isFirst = turn === 0 && request.relative;
    const [x, y] = isFirst ? [request.x ?? 0, request.y ?? 0] : [goal('x') - from.x, goal('y') - from.y];
    if (Math.hypot(x, y) < 2) break;
    yield { kind: 'wheel', node: numberOf(pane), x: x / scale, y: y / scale };
    if (!(await until(() => place() !== before, REACTION_MS))) break;
    for (let last = '', frames = 0; frames < 30 && last !== (last = place()); frames++) await drawn();
    const to = positionIn(pane);
    if (!hasMoved) scale = Math.max(Math.hypot(to.x - from.x, to.y - from.y) / Math.hypot(x, y), 0.1);
    hasMoved = true;
    if ((!y || (y > 0 ? to.y >= to.maxY : to.y <= 0)) && (!x || (x > 0 ? to.x >= to.maxX : to.x <= 0))) break;
  }
  listener.abort();
  if (hasMoved) return { scrolled: positionIn(pane) };
  if (events.some(event => event.defaultPrevented))
    return {
      scrolled: positionIn(pane),
      remark: 'it took the wheel, but its position did not change or cannot be read',
    };
  if (start.x + start.y > 1) return { scrolled: positionIn(pane) };
  // The pane only clips, so the scroll is for what is around it.
  const [x, y] = [request.x, request.y].map((to, axis) =>
    to === null ? null : to + (request.relative ? [outer.x, outer.y][axis] : 0),
  );
  return { scrolled: scroll(element, { x, y, relative: false }) };
}

/** @type {Operations['scroll']} */
export function scrollOrWheel(element, request) {
  return () => {
    const pane = paneOf(element, request);
    if (!pane || pane.matches('html, body')) return { done: scroll(element, request) };
    if (canScroll(pane)) return { done: scroll(pane, request) };
    startRoutine(turnWheel(element, pane, request));
    return { done: null };
  };
}
