// Finds a point at which the pointer would reach an element.
import { phraseCover } from '../aria/describe.js';
import { guardHover, guardPress } from './guard.js';
import { hoverTriggerOf } from '../visible/hover.js';
import { isDisabled, isWidgetRole, roleOf } from '../aria/roles.js';
import { scrollerOf } from '../dom/scrolling.js';
import { closest, contains, elementAt, isBefore, renderedParentOf } from '../dom/tree.js';
import { boxesOf, isFaint, isVisible, letsPointerPass, standInsOf } from '../visible/visibility.js';

/** @type {Obstacle} */
export const SCROLLING = { blocked: 'is being scrolled to', retry: 'after_scroll' };

/** Each puts the element somewhere else, out from under a sticky bar. @type {ScrollLogicalPosition[]} */
const ALIGNMENTS = ['center', 'end', 'start'];
const SPOTS = [
  [0.5, 0.5],
  [0.25, 0.5],
  [0.75, 0.5],
  [0.5, 0.2],
  [0.5, 0.8],
  [0.05, 0.5],
  [0.95, 0.5],
  [0.1, 0.1],
  [0.9, 0.9],
];
/** What still moves after this long is clicked in motion; the guard catches a miss. */
const MOTION_TIMEOUT_MS = 1000;
const MAX_FIELD_HEIGHT = 120;
const MAX_FIELD_DEPTH = 4;
const MAX_HOVER_TRIES = 30;
const ONLY_PAINTS = /opacity|color|shadow|background|filter|outline|^(offset|computedOffset|easing|composite)$/i;

let previous = { place: '', since: 0 };
/** @type {{point: Point, under: WeakRef<Element>} | null} */
let resting = null;

/**
 * @param {Element} found
 * @param {Aim} aim
 * @returns {Outcome<Spot>}
 */
export function aimAt(found, aim) {
  if (aim.tries === 0) previous = { place: '', since: 0 };
  if (found instanceof HTMLOptionElement && !isVisible(found))
    return { refused: 'is in a closed list; use select on the list' };
  const candidates = [...(isVisible(found) ? [found] : []), ...standInsOf(found)].sort(
    (a, b) => Number(isFaint(a)) - Number(isFaint(b)),
  );
  if (!candidates.length) {
    const trigger = hoverTriggerOf(found, isVisible);
    const outcome = trigger && aim.tries < MAX_HOVER_TRIES ? aimAt(trigger, { ...aim, guard: 'none' }) : null;
    if (outcome && 'done' in outcome) return { done: { ...outcome.done, reveals: true } };
    return outcome && 'retry' in outcome ? outcome : { blocked: 'is not visible' };
  }
  if (aim.guard === 'press' && isDisabled(controlOf(found))) return { blocked: 'is disabled' };
  const [element] = candidates;
  // What is being dragged may itself lie over the place to drop it.
  const accepts =
    aim.guard === 'drop' && aim.tries > 1 ? (/** @type {Element | null} */ hit) => hit !== null : acceptor(found);

  if (aim.realign && scrolled(element, ALIGNMENTS[aim.tries % ALIGNMENTS.length])) return SCROLLING;
  const point = candidates.reduce(
    (/** @type {Point | null} */ best, candidate) => best ?? openPoint(candidate, accepts, aim.near),
    null,
  );
  if (!point) return uncover(element, accepts, aim.near);
  if (isMoving(element, aim.tries > 0)) return { blocked: 'is still moving', retry: 'next_frame' };

  if (aim.guard === 'press') guardPress(element, accepts);
  if (aim.guard === 'hover') guardHover(accepts);
  const nudges = hasOpenedUnderPointer(element);
  notePointer(point);
  return { done: { point: { ...point, viewport: { x: innerWidth, y: innerHeight } }, reveals: false, nudges } };
}

/** @param {Point} point Where the pointer is about to go. */
export function notePointer(point) {
  const under = elementAt(point);
  resting = under && { point, under: new WeakRef(under) };
}

/**
 * Whether an element is in a popup that has appeared under the resting pointer. Such a popup often waits for the
 * pointer's next movement, and takes that for one on the row where it rested.
 * @param {Element} element
 */
function hasOpenedUnderPointer(element) {
  const under = resting && elementAt(resting.point);
  if (!under || under === resting?.under.deref() || contains(element, under)) return false;
  return contains(closest(element, outer => /absolute|fixed/.test(getComputedStyle(outer).position)) ?? element, under);
}

/**
 * The control that a label, or something in one, stands for; else the element.
 * @param {Element} element
 */
export function controlOf(element) {
  const holder = closest(element, ancestor => ancestor.matches('label, a[href], button, input, select, textarea'));
  return (holder instanceof HTMLLabelElement ? holder.control : null) ?? element;
}

/**
 * The test of whether a hit counts as reaching the element.
 * @param {Element} element
 * @returns {(hit: Element | null) => boolean}
 */
function acceptor(element) {
  const control = controlOf(element);
  const labelled = control !== element || standInsOf(element).length > 0;
  // Text in a button or link often takes no pointer events itself.
  const whole = closest(element, ancestor => ['button', 'link'].includes(roleOf(ancestor)));
  return hit => {
    if (!hit) return false;
    if (hit === element || controlOf(hit) === control || isOwnText(hit, control)) return true;
    // A link in a label would take the click for itself.
    return (
      !labelled &&
      (contains(element, hit) || hit === whole || (!whole && isFieldOver(hit, element)) || isShapeUnder(hit, element))
    );
  };
}

/**
 * Whether a hit is on a field's own value, placeholder or ornament, which a library has laid over it.
 * @param {Element} hit
 * @param {Element} field
 */
function isOwnText(hit, field) {
  if (!/^(combobox|textbox|searchbox|spinbutton)$/.test(roleOf(field)) || contains(field, hit)) return false;
  let climbed = 0;
  const holder = closest(field, outer => contains(outer, hit) || ++climbed > MAX_FIELD_DEPTH);
  if (!holder || !contains(holder, hit) || holder.matches('html, body, form')) return false;
  const isOther = (/** @type {Element} */ outer) =>
    isWidgetRole(roleOf(outer)) || outer.matches('[aria-busy=true], [role=progressbar]');
  return (
    holder.getBoundingClientRect().height <=
      Math.max(field.getBoundingClientRect().height + 24, MAX_FIELD_HEIGHT / 2) &&
    holder.querySelectorAll('input:not([type=hidden], [aria-hidden=true]), textarea, [role=combobox]').length <= 2 &&
    (hit === holder
      ? roleOf(field) === 'combobox'
      : closest(hit, outer => outer === holder || isOther(outer)) === holder)
  );
}

/**
 * Whether a hit is on the clear field that lies over its own placeholder text.
 * @param {Element} hit
 * @param {Element} text
 */
function isFieldOver(hit, text) {
  const holder = hit.parentElement;
  if (roleOf(text) || !holder?.contains(text) || holder.clientHeight > MAX_FIELD_HEIGHT || holder.matches('body'))
    return false;
  return (
    holder.querySelectorAll('input, textarea').length === 1 &&
    (hit.matches('input, textarea') || hit.querySelector('input, textarea') !== null)
  );
}

/**
 * Whether a hit is on the shape that a diagram's label names. Such a label often lets the pointer pass.
 * @param {Element} hit
 * @param {Element} label
 */
function isShapeUnder(hit, label) {
  const text = label instanceof SVGElement ? label.closest('text') : null;
  if (!text || !(hit instanceof SVGGeometryElement) || !letsPointerPass(text)) return false;
  return Boolean(isBefore(hit, text) && hit.parentElement?.matches('g') && hit.parentElement.contains(text));
}

/**
 * Whether the pointer could get to an element as things stand.
 * @param {Element} element
 */
export function isReachable(element) {
  const accepts = acceptor(element);
  return [element, ...standInsOf(element)].some(candidate => openPoint(candidate, accepts, null));
}

/** @param {Element} element */
function boxesInView(element) {
  // A phone's screen shows only a part of a viewport that wide content has stretched.
  const { offsetLeft = 0, offsetTop = 0, width = innerWidth, height = innerHeight } = visualViewport ?? {};
  return boxesOf(element)
    .map(box => {
      const [left, top] = [Math.max(box.left, offsetLeft), Math.max(box.top, offsetTop)];
      const [right, bottom] = [Math.min(box.right, offsetLeft + width), Math.min(box.bottom, offsetTop + height)];
      return { left, top, width: right - left, height: bottom - top };
    })
    .filter(box => box.width > 0 && box.height > 0)
    .slice(0, 8);
}

/**
 * @param {Element} element
 * @param {(hit: Element | null) => boolean} accepts
 * @param {Point | null} near
 */
function openPoint(element, accepts, near) {
  const boxes = boxesInView(element);
  for (const [across, down] of near ? [[near.x, near.y], ...SPOTS] : SPOTS) {
    for (const box of boxes) {
      const point = { x: box.left + box.width * across, y: box.top + box.height * down };
      if (accepts(elementAt(point))) return point;
    }
  }
  // The box of an unfilled shape is mostly not the shape.
  const matrix = element instanceof SVGGeometryElement ? element.getScreenCTM() : null;
  if (!matrix || !(element instanceof SVGGeometryElement)) return null;
  const stroke = Array.from({ length: 32 }, (_, step) =>
    element.getPointAtLength((element.getTotalLength() * (step + 0.5)) / 32).matrixTransform(matrix),
  );
  return stroke.map(({ x, y }) => ({ x, y })).find(point => accepts(elementAt(point))) ?? null;
}

/**
 * Scrolls until the element can be reached, or says what is in the way.
 * @param {Element} element
 * @param {(hit: Element | null) => boolean} accepts
 * @param {Point | null} near
 * @returns {Obstacle}
 */
function uncover(element, accepts, near) {
  const wasInView = boxesInView(element).length > 0;
  const positions = scrollPositions(element);
  for (const alignment of ALIGNMENTS) {
    // Let the page hear of the scroll first: it may move things, or close what the click opens.
    if (scrolled(element, alignment) && openPoint(element, accepts, near)) return SCROLLING;
  }
  // Between a header and a banner, the free strip may be anywhere.
  const scroller = scrollerOf(element);
  for (const shift of [1, -1, 2, -2, 3, -3]) {
    scrolled(element, 'center');
    scroller.scrollBy({ top: (shift * scroller.clientHeight) / 8, behavior: 'instant' });
    if (openPoint(element, accepts, near)) return SCROLLING;
  }
  scrolled(element, 'center');
  const [box] = boxesInView(element);
  const hit = box && elementAt({ x: box.left + box.width / 2, y: box.top + box.height / 2 });
  if (wasInView) for (const [scroller, left, top] of positions) scroller.scrollTo({ left, top, behavior: 'instant' });
  const retry = animationsOn(element).length > 0 ? 'next_frame' : undefined;
  if (!hit) return { blocked: 'is outside the viewport, and scrolling does not bring it in', retry };
  if (!contains(hit, element)) return { blocked: phraseCover(hit, element), retry };
  const modal = document.querySelector(':modal');
  if (modal && !contains(modal, element)) return { blocked: phraseCover(modal, element) };
  if (closest(element, ancestor => ancestor.hasAttribute('inert'))) return { blocked: 'is inert' };
  return {
    blocked: letsPointerPass(element) ? 'takes no pointer events' : 'is clipped or covered by its container',
    retry,
  };
}

/** @param {Element} element */
function scrollPositions(element) {
  /** @type {[Element, number, number][]} */
  const positions = [];
  for (let outer = renderedParentOf(element); outer; outer = renderedParentOf(outer))
    positions.push([outer, outer.scrollLeft, outer.scrollTop]);
  return positions;
}

/** @param {Element} element */
function placeOf(element) {
  const [box] = boxesOf(element);
  return box ? [box.x, box.y, box.width, box.height, visualViewport?.offsetLeft, visualViewport?.offsetTop].join() : '';
}

/**
 * Scrolls at once, whatever the page's style says. True if that moved the element in this frame.
 * @param {Element} element
 * @param {ScrollLogicalPosition} block
 */
export function scrolled(element, block) {
  const before = placeOf(element);
  const boxed = closest(element, ancestor => ancestor.getClientRects().length > 0) ?? element;
  boxed.scrollIntoView({ block, inline: block === 'center' ? 'nearest' : block, behavior: 'instant' });
  return placeOf(element) !== before;
}

/**
 * The running animations that may move an element.
 * @param {Element} element
 * @param {boolean} endless Those that never end, and not those that do.
 */
function animationsOn(element, endless = false) {
  const animations = [];
  for (let outer = /** @type {Element | null} */ (element); outer; outer = renderedParentOf(outer))
    animations.push(...outer.getAnimations());
  return animations.filter(
    ({ playState, effect }) =>
      playState === 'running' &&
      effect instanceof KeyframeEffect &&
      (effect.getComputedTiming().endTime === Infinity) === endless &&
      effect.getKeyframes().some(keyframe => Object.keys(keyframe).some(property => !ONLY_PAINTS.test(property))),
  );
}

/**
 * @param {Element} element
 * @param {boolean} suspect An earlier try failed, so compare with the last frame too.
 */
function isMoving(element, suspect) {
  const now = performance.now();
  const since = previous.since || now;
  const [place, before] = [placeOf(element), previous.place];
  previous = { place, since };
  if (now - since > MOTION_TIMEOUT_MS) return false;
  if (animationsOn(element).length > 0) return true;
  // What pulses for ever will not come to rest.
  return suspect && place !== before && (!before || animationsOn(element, true).length === 0);
}
