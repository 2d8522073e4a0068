// Which elements can be acted on, and a selector for each.
import { describe } from '../aria/describe.js';
import { textStart } from '../visible/text.js';
import { childFrames } from '../select/frames.js';
import { nameOf, placeholderOf } from '../aria/names.js';
import { isWidgetRole, roleOf } from '../aria/roles.js';
import { collapse, shorten } from '../dom/strings.js';
import { suggestSelector } from '../select/suggest.js';
import { renderedParentOf } from '../dom/tree.js';
import { isVisible, standInsOf } from '../visible/visibility.js';

/** The elements that DevTools has seen the page listen to for clicks. @type {WeakSet<Element>} */
export const listenedTo = new WeakSet();

/**
 * Whether an element with no widget role still invites a click.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
export function isClickable(element, style = getComputedStyle(element)) {
  return seemsClickable(element, style) && !element.matches('html, body, label, iframe');
}

/**
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
function seemsClickable(element, style) {
  if (
    element.matches(
      '[onclick], [ondblclick], [onmousedown], [draggable=true], [role=gridcell][tabindex], [tabindex]:not([tabindex^="-"])',
    )
  )
    return true;
  // A container's listener is most likely there for the controls inside.
  if (listenedTo.has(element) && !element.querySelector('a[href], button, input, select, textarea, [role], [onclick]'))
    return true;
  if (style.cursor !== 'pointer') return false;
  // The cursor is inherited: only the outermost element that has it counts.
  const parent = renderedParentOf(element);
  return !parent || getComputedStyle(parent).cursor !== 'pointer';
}

/** @param {Element} element */
export function isInteractive(element) {
  return isWidgetRole(roleOf(element)) ? !element.matches('select option, datalist option') : isClickable(element);
}

/** @param {Element} element */
function labelOf(element) {
  const given = element.getAttribute('aria-label') || element.getAttribute('title') || placeholderOf(element);
  return shorten(
    collapse(given) || nameOf(element) || (element.matches('textarea, select') ? '' : textStart(element)),
    100,
  );
}

/**
 * Counts this frame's interactive elements and describes a run of them, visible ones first.
 * @param {import('../select/engines.js').Searched} page
 * @param {ListInteractive} run
 */
export function listInteractive(page, { skip, take }) {
  const all = page.elements.filter(isInteractive);
  const shown = new Set(all.filter(element => isVisible(element) || standInsOf(element).length));
  const ordered = [...shown, ...all.filter(element => !shown.has(element))];
  return {
    visible: shown.size,
    hidden: all.length - shown.size,
    elements: ordered.slice(skip, skip + take).map(element => ({
      ...describe(element),
      visible: shown.has(element),
      label: labelOf(element),
      selector: suggestSelector(element, page),
    })),
  };
}

/**
 * A selector for the element of each child frame.
 * @param {import('../select/engines.js').Searched} page
 * @param {boolean} bySource
 */
export function frameSelectors(page, bySource) {
  return Object.fromEntries(
    childFrames().map(({ frame, owner }) => {
      const source = owner.getAttribute('src') ?? '';
      return [
        frame,
        bySource && /^[^\p{C}\\"]{1,300}$/u.test(source) ? `[src="${source}"]` : suggestSelector(owner, page),
      ];
    }),
  );
}
