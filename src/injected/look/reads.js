// Reading one element.
import { controlMeant, isSecret, valueOf } from '../act/fields.js';
import { descendantsOf, shadowOf } from '../dom/tree.js';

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
  const control = valueOf(element) === null ? controlMeant(element, hasValue) : element;
  if (!control) return { refused: 'has no value; use get_text' };
  if (control instanceof HTMLSelectElement && control.multiple)
    return { done: [...control.selectedOptions].map(option => option.value) };
  return { done: hasValue(control) && 'value' in control ? String(control.value) : valueOf(control) };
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
