// Checks the real input event against the element meant, and cancels it if it would go elsewhere.
import { signal } from '../dom/signal.js';
import { keptSearch } from '../dom/structure.js';
import { closest, contains, countClosedRoots, elementAt, focusedElement } from '../dom/tree.js';
import { boxesOf, isVisible } from '../visible/visibility.js';

/**
 * With `removedByPress`, the page's own handlers took the element away. With `stayed`, it was there at the release.
 * @typedef {Omit<GuardReport, 'lost'> & {removedByPress: boolean, stayed: boolean}} Watch
 */

/** A closed popover is not visible. */
const OPENED = '[aria-expanded=true], [role=menu], [role=listbox], [role=dialog], [popover], dialog[open]';
const searchOpened = keptSearch();

/** @type {Watch | null} */
let watch = null;
/** Removes what the guard has added besides. @type {(() => void) | null} */
let cleanUp = null;
/** @type {{type: string, left: number, then: () => void} | null} */
let awaited = null;

/** @param {(event: Event, watch: Watch) => void} inspect */
function arm(inspect) {
  disarm();
  /** @type {Watch} */
  const armed = {
    verdict: 'unseen',
    cut: false,
    sure: browserdInput.isFirst(),
    clicked: false,
    moved: false,
    removedByPress: false,
    stayed: false,
  };
  watch = armed;
  // Input may pass unseen, so the daemon must not wait for a verdict.
  if (!armed.sure) signal({ kind: 'verdict', hit: true });
  browserdInput.inspect = event => {
    inspect(event, armed);
    // A release with no press before it is left over from other input.
    if (event.type === awaited?.type && armed.verdict !== 'unseen' && --awaited.left === 0) runAfterHandlers(awaited);
  };
  return armed;
}

/**
 * Runs a function once the present guard has seen that event, and the tasks that its handlers queue have run.
 * @param {LastEvent} last
 * @param {() => void} then
 */
export function afterEvent({ type, count }, then) {
  awaited = { type, left: count, then };
}

/** @param {NonNullable<typeof awaited>} due */
function runAfterHandlers(due) {
  // The page's handlers have yet to run, so only a second task comes after theirs.
  scheduler.postTask(() => scheduler.postTask(() => due === awaited && due.then()));
}

/**
 * @param {Watch} armed
 * @param {boolean} hit
 */
function decide(armed, hit) {
  armed.verdict = hit ? 'hit' : 'miss';
  // The document may be gone before the daemon can ask.
  signal({ kind: 'verdict', hit });
}

/**
 * @param {Element} element
 * @param {(hit: Element | null) => boolean} accepts
 */
export function guardPress(element, accepts) {
  /** @type {Event | null} */
  let latest = null;
  let released = true;
  const parent = element.parentNode;
  const openness = () => searchOpened(OPENED).filter(isVisible).length;
  const wasOpen = openness();
  const armed = arm((event, armed) => {
    if (event instanceof TouchEvent && armed.verdict === 'miss') browserdInput.swallow(event);
    if (!(event instanceof MouseEvent)) return;
    latest = event;
    const { type } = event;
    if (type === 'pointerdown' && armed.verdict === 'unseen') decide(armed, accepts(targetOf(event)));
    else if (type === 'pointerup' && !armed.clicked) {
      released = accepts(targetOf(event));
      armed.stayed = element.isConnected;
      const boxes = released ? [] : boxesOf(element);
      const under = boxes.some(
        box =>
          box.left <= event.clientX &&
          event.clientX <= box.right &&
          box.top <= event.clientY &&
          event.clientY <= box.bottom,
      );
      // A press that has opened something has landed, wherever that leaves the element.
      const hasOpened = !released && openness() !== wasOpen;
      armed.moved = !released && !under && !hasOpened && boxes.length > 0 && element.parentNode === parent;
    }
    // With the release elsewhere, Chrome would click whatever holds both places.
    const strayClick = !released && type.endsWith('click');
    if (armed.verdict === 'miss' || strayClick) browserdInput.swallow(event);
    else if (type.endsWith('click') || type === 'contextmenu') armed.clicked = true;
  });
  // Observers run right after the script that made the change, so within its event if it has one.
  const removal = new MutationObserver(() => {
    if (element.isConnected) return;
    armed.removedByPress = Boolean(latest?.eventPhase);
    removal.disconnect();
  });
  for (const root of new Set([document, element.getRootNode()]))
    removal.observe(root, { subtree: true, childList: true });
  cleanUp = () => removal.disconnect();
}

/** @param {(hit: Element | null) => boolean} accepts */
export function guardHover(accepts) {
  const armed = arm(() => {});
  const listeners = new AbortController();
  cleanUp = () => listeners.abort();
  // These listeners come after the page's, which may keep the events from them.
  armed.sure = false;
  for (const type of ['pointerover', 'pointermove']) {
    addEventListener(
      type,
      event => {
        if (event instanceof MouseEvent && event.isTrusted && armed.verdict !== 'hit')
          decide(armed, accepts(targetOf(event)));
      },
      { capture: true, signal: listeners.signal },
    );
  }
}

/**
 * @param {Element} element
 * @param {boolean} underWay The first key has already reached it.
 */
export function guardKeys(element, underWay = false) {
  let field = element;
  const armed = arm((event, armed) => {
    if (event instanceof MouseEvent || event instanceof TouchEvent) return;
    const focused = focusedElement();
    if (armed.verdict === 'unseen') {
      decide(armed, contains(field, focused));
    } else if (armed.verdict === 'hit' && event instanceof KeyboardEvent && focused && !contains(field, focused)) {
      if (afterEnter || handsOver(field, focused)) moveOn((field = focused));
      else takeBack(field, event, armed);
    }
    if (event instanceof KeyboardEvent) afterEnter = event.key === 'Enter';
    if (armed.verdict === 'miss') browserdInput.swallow(event);
  });
  // Text that is inserted through an EditContext comes with no event.
  if (Reflect.get(element, 'editContext')) armed.sure = false;
  if (underWay) armed.verdict = 'hit';
  else [afterEnter, entered] = [false, [element]];
}

let afterEnter = false;
/** The fields that the keys have gone to. @type {Element[]} */
let entered = [];

export function enteredFields() {
  return entered;
}

/** @param {Element} field */
function moveOn(field) {
  if (!afterEnter && !entered.includes(field)) entered.push(field);
  // A full box would refuse the key.
  if (field instanceof HTMLInputElement && field.value.length === field.maxLength) field.select();
}

/** @param {() => void} undo Runs when the present guard ends. */
export function untilDisarmed(undo) {
  cleanUp = undo;
}

/**
 * Whether the rest of a text may follow the focus: to the next box of a code, or to a field that has
 * taken this one's place.
 * @param {Element} field
 * @param {Element} next
 */
function handsOver(field, next) {
  if (field.matches('[role=spinbutton]') && next.matches('[role=spinbutton]')) return true;
  if (!(field instanceof HTMLInputElement)) return !isVisible(field) && next.localName === field.localName;
  if (!(next instanceof HTMLInputElement) || (field.type === 'password' && next.type !== 'password')) return false;
  const row = [...(closest(field, outer => outer.contains(next))?.querySelectorAll('input') ?? [])];
  const isBoxOfCode =
    field.value.length === 1 &&
    row.length >= 4 &&
    row.filter(box => box.offsetTop === field.offsetTop && box.offsetWidth === field.offsetWidth).length >= 3;
  const isPartOfNumber = /^[\d\s/-]{2,}$/.test(field.value) && field.inputMode === next.inputMode && row.length <= 6;
  return !isVisible(field) || field.value.length === field.maxLength || isBoxOfCode || isPartOfNumber;
}

/**
 * Returns a stolen focus. Chrome types the key wherever the focus is after this event.
 * @param {Element} field
 * @param {KeyboardEvent} event
 * @param {Watch} armed
 */
function takeBack(field, event, armed) {
  event.stopImmediatePropagation();
  if (field instanceof HTMLElement) field.focus({ preventScroll: true });
  if (!contains(field, focusedElement())) Object.assign(armed, { verdict: 'miss', cut: true });
}

/**
 * The innermost target, which the event itself does not tell from outside a closed root.
 * @param {MouseEvent} event
 */
function targetOf(event) {
  const [first] = event.composedPath();
  const target = first instanceof Element ? first : null;
  const hit = countClosedRoots() > 0 && elementAt({ x: event.clientX, y: event.clientY });
  return target && hit && hit.getRootNode() !== target.getRootNode() && contains(target, hit) ? hit : target;
}

/** Ends the guard and tells what it saw. */
export function disarm() {
  const seen = watch;
  cleanUp?.();
  browserdInput.inspect = watch = cleanUp = awaited = null;
  return seen;
}
