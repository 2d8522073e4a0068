// Child frames, as their parent sees them.
import { phraseCover } from '../aria/describe.js';
import { childFrames, ownerOf } from '../dom/owners.js';
import { closest, contains, elementAt, focusedElement, isBefore, renderedParentOf } from '../dom/tree.js';
import { isVisible } from '../visible/visibility.js';

/**
 * The child frames in which a query goes on, in document order, and at which parts.
 * @param {Query} query
 * @param {Match[][]} before What each part searched inside.
 */
export function framesToSearch({ parts, starts }, before) {
  return childFrames()
    .map(({ frame, owner }) => {
      const inner = parts.flatMap((part, index) => {
        if (part.kind === 'nth' || part.kind === 'node') return [];
        if (part.kind === 'focus') return focusedElement() === owner ? [index] : [];
        return starts.includes(index) || before[index].some(outer => contains(outer.element, owner)) ? [index] : [];
      });
      return { frame, owner, starts: inner };
    })
    .filter(child => child.starts.length)
    .sort((a, b) => (isBefore(a.owner, b.owner) ? -1 : 1))
    .map(({ frame, owner, starts }) => ({ frame, starts, visible: isVisible(owner) }));
}

/**
 * The rotation, scale and skew with which an element is drawn.
 * @param {Element} element
 */
function linearTransformOf(element) {
  let total = new DOMMatrix();
  for (let outer = /** @type {Element | null} */ (element); outer; outer = renderedParentOf(outer)) {
    const { display, rotate, scale, transform, zoom } = getComputedStyle(outer);
    let own = new DOMMatrix().scale(Number(zoom) || 1);
    if (outer === element || !['inline', 'contents'].includes(display)) {
      if (/^[^ ]+deg$/.test(rotate)) own = own.rotate(parseFloat(rotate));
      if (scale !== 'none') own = own.scale(...scale.split(' ').slice(0, 2).map(Number));
      own = own.multiply(new DOMMatrix(transform));
    }
    total = new DOMMatrix([own.a, own.b, own.c, own.d, 0, 0]).multiply(total);
    // The top layer escapes its ancestors' transforms.
    if (outer.matches(':modal, :popover-open')) break;
  }
  return total;
}

/**
 * Maps a point of a child frame's viewport into this one's.
 * @param {HTMLElement} owner
 * @param {FramePoint} point
 */
function toParent(owner, { x, y, viewport }) {
  const style = getComputedStyle(owner);
  const [left, right, top, bottom] = [style.paddingLeft, style.paddingRight, style.paddingTop, style.paddingBottom].map(
    parseFloat,
  );
  const matrix = linearTransformOf(owner);
  const inner = matrix.transformPoint({
    x: owner.clientLeft + left + (x / viewport.x) * (owner.clientWidth - left - right),
    y: owner.clientTop + top + (y / viewport.y) * (owner.clientHeight - top - bottom),
  });
  // The matrix has no offset; the bounding box of the transformed corners supplies it.
  const corners = [0, owner.offsetWidth].flatMap(x =>
    [0, owner.offsetHeight].map(y => matrix.transformPoint({ x, y })),
  );
  const box = owner.getBoundingClientRect();
  return {
    x: box.left + inner.x - Math.min(...corners.map(corner => corner.x)),
    y: box.top + inner.y - Math.min(...corners.map(corner => corner.y)),
    viewport: { x: innerWidth, y: innerHeight },
  };
}

/**
 * Carries points from a child frame into this one, and with `reachable` checks that the pointer
 * would get through at each.
 * @param {Relay} request
 * @returns {Outcome<FramePoint[]>}
 */
export function relay({ frame, points, reachable }) {
  const owner = ownerOf(frame);
  if (!(owner instanceof HTMLElement) || !isVisible(owner)) return { blocked: 'is in a frame that is not visible' };
  const mapped = points.map(point => toParent(owner, point));
  for (const point of reachable ? mapped : []) {
    const hit = elementAt(point);
    if (hit === owner) continue;
    const clipped = !hit || closest(owner, outer => outer === hit);
    return { blocked: clipped ? 'is in a part of its frame that is out of view' : phraseCover(hit, owner) };
  }
  return { done: mapped };
}
