// Reading one element.
import { controlOf } from '../act/aim.js';
import { checkableMeant } from '../act/choices.js';
import { controlMeant, isSecret, valueOf } from '../act/fields.js';
import { checkedStateOf, isDisabled } from '../aria/roles.js';
import { drawsInexactly, editorOf, editorsIn } from '../dom/editors.js';
import { renderedText } from '../visible/text.js';
import { drawsOnlySome } from '../visible/virtual.js';
import { descendantsOf, shadowOf } from '../dom/tree.js';
import { readEditor } from '../widgets/scrolled_editor.js';

/**
 * Whether a closed root that nobody has looked for yet may add to an element's text: there is a
 * custom element in it, or an empty one that has a size.
 * @param {Element} element
 */
export function mayHideText(element) {
  return [element, ...descendantsOf(element).elements].some(
    inner =>
      !shadowOf(inner) &&
      (inner.localName.includes('-') ||
        (!inner.firstChild && inner.matches('div, span, p, section') && inner.getBoundingClientRect().height > 0)),
  );
}

/**
 * @param {Element} element
 * @returns {Outcome<ControlValue>}
 */
export function readValue(element) {
  const hasValue = (/** @type {Element} */ candidate) =>
    candidate.matches('input, textarea, select, output, option, button, progress, meter');
  const editors = element.matches('html, body') ? [] : editorsIn(element);
  const editor = editorOf(element) ?? (editors.length === 1 && valueOf(element) === null ? editors[0] : null);
  if (editor) {
    const isPartial = drawsInexactly(editor) || drawsOnlySome(editor);
    return { done: { value: valueOf(editor.input), checked: null, isPartial } };
  }
  const control = valueOf(element) === null ? controlMeant(element, hasValue) : element;
  if (!control) return { refused: 'has no value; use get_text' };
  const state = checkedStateOf(control);
  const value =
    control instanceof HTMLSelectElement && control.multiple
      ? [...control.selectedOptions].map(option => option.value)
      : hasValue(control) && 'value' in control
        ? String(control.value)
        : valueOf(control);
  return { done: { value, checked: state === null ? null : state === true, isPartial: false } };
}

/** @param {Element} element */
const isRecased = element => element.firstChild !== null && getComputedStyle(element).textTransform !== 'none';

/**
 * @param {Element} element
 * @param {ReadState} request
 * @returns {ElementState}
 */
export function stateOf(element, { withText, withValue, attribute }) {
  const [control, box] = [controlOf(element), checkableMeant(element)];
  const value = withValue ? readValue(element) : null;
  const checked = box && checkedStateOf(box);
  return {
    text: withText ? renderedText(element) : null,
    isRecased: withText && [element, ...descendantsOf(element).elements].some(isRecased),
    value: value && 'done' in value ? value.done : null,
    attribute: attribute === null ? null : element.getAttribute(attribute),
    checked: checked === null ? null : checked === true,
    enabled: !isDisabled(control),
    isSecret: [control, ...(withValue ? element.querySelectorAll('input') : [])].some(isSecret),
  };
}

/**
 * Reads an editor that gives away only the lines that it draws. Null if the time does not suffice.
 * @param {Element} element
 * @param {number} scrollMs
 */
export function wholeValue(element, scrollMs) {
  return readEditor(editorOf(element) ?? editorsIn(element)[0], performance.now() + scrollMs);
}

/**
 * The markup as it is now, shadow roots included and passwords left out.
 * @param {Element} element
 */
export function markupOf(element) {
  const { elements, roots } = descendantsOf(element);
  const secrets = new Set(
    [element, ...elements]
      .filter(inner => inner.matches('input[value]') && isSecret(inner))
      .map(inner => inner.outerHTML),
  );
  const shell = /** @type {Element} */ (document.implementation.createHTMLDocument().importNode(element, false))
    .outerHTML;
  const end = shell.lastIndexOf('</');
  const html =
    end < 0 || !roots.length
      ? element.outerHTML
      : shell.slice(0, end) + element.getHTML({ shadowRoots: roots }) + shell.slice(end);
  return html.replace(/<input(?: [^\s=]+="[^"]*")*>/g, tag =>
    secrets.has(tag) ? tag.replace(/ value="[^"]*"/, '') : tag,
  );
}
