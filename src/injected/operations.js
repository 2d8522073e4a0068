// What can be done to an element once it is found. Each runs in the same task as the search, so
// the page cannot change in between.
import { aimAt, scrolled } from './act/aim.js';
import { aimToCheck, checkableMeant, fileInputMeant, selectOptions, setFiles } from './act/choices.js';
import { focusableMeant, prepareField, takeFocus } from './act/fields.js';
import { markupOf } from './look/flatten.js';
import { guardKeys } from './act/guard.js';
import { mayHideText, readValue, renderedText } from './look/reads.js';
import { checkedStateOf } from './aria/roles.js';
import { scroll } from './dom/scrolling.js';
import { boxesOf, isRendered, isVisible } from './visible/visibility.js';

/**
 * The third argument names the element really acted on, where that is not the one found.
 * @typedef {(element: Element, request: any, actOn: (element: Element) => void) => Outcome} Operation
 */

/** @type {Record<string, Operation>} */
export const READS = {
  exists: () => ({ done: null }),
  visible: element => isVisible(element) ? { done: null } : { blocked: 'is not visible' },
  text: element => ({ done: { text: renderedText(element), partial: mayHideText(element) } }),
  markup(element) {
    const overlay = element === document.documentElement ? globalThis.browserdOverlay : null;
    return { done: overlay ? overlay.without(() => markupOf(element)) : markupOf(element) };
  },
  value: readValue,
  attribute: (element, { name }) => ({ done: element.getAttribute(name) }),
  checked(element, { checked }) {
    const box = checkableMeant(element);
    return box && checkedStateOf(box) === checked ? { done: null } : { blocked: `was clicked, but is still ${checked ? 'not ticked' : 'ticked'}` };
  },
  corners(element) {
    if (!isVisible(element)) return { blocked: 'is not visible' };
    if (scrolled(element, 'nearest')) {
      // At the edge it would be under any fixed bar.
      scrolled(element, 'center');
      return { blocked: 'is being scrolled to', soon: true };
    }
    const viewport = { x: innerWidth, y: innerHeight };
    return { done: boxesOf(element).flatMap(box => [box.left, box.right].flatMap(x => [box.top, box.bottom].map(y => ({ x, y, viewport })))) };
  },
};

/** @type {Record<string, Operation>} */
export const CHANGES = {
  aim: aimAt,
  aimToCheck,
  prepareField,
  setPicker: (found, request, actOn) => prepareField(found, { ...request, sets: true }, actOn),
  selectOptions,
  scroll,
  scrollTo(element) {
    if (!isRendered(element)) return { blocked: 'is not visible' };
    scrolled(element, 'center');
    return { done: null };
  },
  focus(found, { forKeys, whereFocused }, actOn) {
    const toPage = whereFocused || found.matches('html, body');
    const element = toPage ? found : focusableMeant(found);
    actOn(element);
    const unfocused = toPage ? null : takeFocus(element);
    if (!unfocused && forKeys) guardKeys(toPage ? document.documentElement : element);
    return unfocused ?? { done: null };
  },
  setAttribute(element, { name, value }) {
    try {
      if (value === null) element.removeAttribute(name);
      else element.setAttribute(name, value);
      return { done: null };
    } catch (error) {
      return { refused: `does not take that attribute: ${error instanceof Error ? error.message : error}` };
    }
  },
  aimToUpload(found, request, actOn) {
    const input = fileInputMeant(found);
    if (input) actOn(input);
    return input ? { done: null } : aimAt(found, request);
  },
  setFiles,
};
