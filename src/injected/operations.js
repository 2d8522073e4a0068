// What can be done to an element once it is found. Each runs in the same task as the search, so
// the page cannot change in between.
import { aimAt, SCROLLING, scrolled } from './act/aim.js';
import { aimToCheck, aimToUpload, checkableMeant, setFiles } from './act/choices.js';
import { focusableMeant, setPicker, takeFocus } from './act/fields.js';
import { guardKeys } from './act/guard.js';
import { controlAround } from './aria/describe.js';
import { checkedStateOf } from './aria/roles.js';
import { markupOf, mayHideText, readValue, stateOf } from './look/reads.js';
import { renderedText } from './visible/text.js';
import { noticesOf, partsIn } from './visible/virtual.js';
import { boxesOf, isRendered, isVisible } from './visible/visibility.js';
import { prepareEntry } from './widgets/entry.js';
import { select } from './widgets/select.js';
import { scrollOrWheel } from './widgets/wheel.js';

/** @type {Operations} */
export const OPERATIONS = {
  exists: () => ({ done: null }),
  visible: element => (isVisible(element) ? { done: null } : { blocked: 'is not visible' }),
  text: element => ({
    done: {
      text: renderedText(element),
      partial: mayHideText(element),
      parts: element.firstElementChild ? noticesOf(partsIn(element)) : [],
    },
  }),
  markup(element) {
    const overlay = element === document.documentElement ? globalThis.browserdOverlay : null;
    return { done: overlay ? overlay.without(() => markupOf(element)) : markupOf(element) };
  },
  value: readValue,
  state: (element, request) => ({ done: stateOf(element, request) }),
  attribute: (element, { name }) => ({ done: element.getAttribute(name) }),
  checked(element, { checked }) {
    const box = checkableMeant(element);
    return box && checkedStateOf(box) === checked
      ? { done: null }
      : { blocked: `was clicked, but is still ${checked ? 'not ticked' : 'ticked'}` };
  },
  corners(element) {
    if (!isVisible(element)) return { blocked: 'is not visible' };
    if (scrolled(element, 'nearest')) {
      // At the edge it would be under any fixed bar.
      scrolled(element, 'center');
      return SCROLLING;
    }
    const viewport = { x: innerWidth, y: innerHeight };
    return {
      done: boxesOf(element).flatMap(box =>
        [box.left, box.right].flatMap(x => [box.top, box.bottom].map(y => ({ x, y, viewport }))),
      ),
    };
  },

  aim(found, aim, actOn) {
    const { goal } = aim;
    if (goal.kind === 'element' && aim.guard === 'press') actOn(controlAround(found));
    if (goal.kind === 'check') return aimToCheck(found, aim, goal.checked, actOn);
    return goal.kind === 'upload' ? aimToUpload(found, aim, actOn) : aimAt(found, aim);
  },
  prepareField: prepareEntry,
  focus(found, { forKeys, whereFocused }, actOn) {
    const toPage = whereFocused || found.matches('html, body');
    const element = toPage ? found : focusableMeant(found);
    actOn(element);
    const unfocused = toPage ? null : takeFocus(element);
    if (!unfocused && forKeys) guardKeys(toPage ? document.documentElement : element);
    return unfocused ?? { done: null };
  },

  setPicker,
  selectOptions: select,
  setFiles,
  scroll: scrollOrWheel,
  scrollTo(element) {
    if (!isRendered(element)) return { blocked: 'is not visible' };
    return () => {
      scrolled(element, 'center');
      return { done: null };
    };
  },
  setAttribute:
    (element, { name, value }) =>
    () => {
      try {
        if (value === null) element.removeAttribute(name);
        else element.setAttribute(name, value);
        return { done: null };
      } catch (error) {
        return { refused: `does not take that attribute: ${error instanceof Error ? error.message : error}` };
      }
    },
};
