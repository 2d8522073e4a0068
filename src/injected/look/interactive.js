// Which elements can be acted on, and a selector for each.
import { describe } from '../aria/describe.js';
import { faceOf } from '../aria/faces.js';
import { titleOf } from '../aria/titles.js';
import { childFrames } from '../dom/owners.js';
import { canScroll } from '../dom/scrolling.js';
import { perCall } from '../dom/memo.js';
import { isSeen } from '../visible/sight.js';
import { placeholderOf } from '../aria/names.js';
import { isWidgetRole, roleOf } from '../aria/roles.js';
import { collapse, shorten } from '../dom/strings.js';
import { suggestSelector } from '../select/suggest.js';
import { renderedParentOf } from '../dom/tree.js';
import { isListenedTo } from './listened.js';

const CONTROLS = 'a[href], button, input, select, textarea, [role], [onclick]';
const CONTROLS_PROPER = 'a[href], button, input, select, textarea, [role=combobox], [role=switch], [role=slider]';
const MAX_FIELD_HEIGHT = 60;
const MAX_WRAPPERS = 3;
/** These take the focus only so that keys can scroll them or move inside them. */
const REGIONS =
  /^(tabpanel|region|main|dialog|alertdialog|grid|table|treegrid|tree|menu|menubar|tablist|toolbar|radiogroup|list|feed|log|application|document)$/;
/** Some libraries give the role of the menu to the button that opens it. */
const MENU_BUTTON = '[role=menu]:is([aria-haspopup], [aria-expanded=false])';

/** The element whose children are the items that a container's one listener serves; null if it has none. */
const itemsHolderOf = perCall((/** @type {Element} */ container) => {
  let holder = container instanceof HTMLTableElement ? container.tBodies[0] : container;
  for (let depth = 0; holder?.childElementCount === 1 && depth < MAX_WRAPPERS; depth++) holder = holder.children[0];
  const items = [...(holder?.children ?? [])];
  if (items.length < 2 || container.matches('html, body, a, button, [role=button]')) return null;
  const [first] = items;
  const markOf = (/** @type {Element} */ item) =>
    item.getAttributeNames().find(name => name.startsWith('data-')) ?? item.classList[0];
  const isMarked =
    first.matches('li, tr') || (markOf(first) !== undefined && items.every(item => markOf(item) === markOf(first)));
  // Two plain lines are more likely the title and the text of one card.
  const areAlike = items.every(item => item.localName === first.localName) && (isMarked || items.length > 2);
  return areAlike &&
    !first.matches('p, h1, h2, h3, section, svg *') &&
    items.some(item => !item.matches(CONTROLS) && !item.querySelector('a[href], input'))
    ? holder
    : null;
});

const isListenedList = perCall((/** @type {Element} */ holder) => {
  let outer = /** @type {Element | null} */ (holder);
  for (let depth = 0; outer && depth <= MAX_WRAPPERS; outer = outer.parentElement, depth++) {
    if (isListenedTo(outer) && itemsHolderOf(outer) === holder) return true;
  }
  return false;
});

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
  const isMarked = element.matches(
    '[onclick], [ondblclick], [onmousedown], [draggable=true], [role=gridcell][tabindex], [tabindex]:not([tabindex^="-"])',
  );
  if (isMarked && !(isListenedTo(element) && itemsHolderOf(element)))
    return !REGIONS.test(roleOf(element)) || element.matches(MENU_BUTTON);
  const parent = renderedParentOf(element);
  if (parent && isListenedList(parent) && (/\S/.test(element.textContent) || element.matches(':has(img, svg), img')))
    return true;
  // A container's listener is most likely there for the controls or the items inside.
  if (isListenedTo(element) && itemsHolderOf(element)) return false;
  if (isListenedTo(element) && !element.querySelector(CONTROLS)) return true;
  // The cursor is inherited: only the outermost element that has it counts.
  return style.cursor === 'pointer' && (!parent || getComputedStyle(parent).cursor !== 'pointer');
}

/**
 * Whether an element that has no name only belongs to something else: a scroll bar, a grip, or the arrow of a field.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
export function isTrim(element, style) {
  if (style.cursor.endsWith('resize') || (canScroll(element) && !/\S/.test(element.textContent))) return true;
  const isBare = (/** @type {Element} */ part) => {
    const own = getComputedStyle(part);
    const isDrawn = own.backgroundImage !== 'none' || own.maskImage !== 'none' || part.matches('svg, img, canvas');
    return (
      !isDrawn &&
      !part.shadowRoot &&
      ['::before', '::after'].every(pseudo => getComputedStyle(part, pseudo).content === 'none')
    );
  };
  const parts = [element, ...element.querySelectorAll('*')];
  const isBlank =
    parts.length < 6 && !/\S/.test(element.textContent) && style.cursor !== 'pointer' && parts.every(isBare);
  if (
    isBlank &&
    (/^rgba\(.*, 0\)$/.test(style.backgroundColor) || roleOf(element) === 'none') &&
    style.borderTopWidth === '0px'
  )
    return true;
  if (
    /\S/.test(element.textContent) ||
    /clear|close|remove|delete|search|send|eye/i.test(element.outerHTML.slice(0, 300))
  )
    return false;
  const holders = [element.parentElement, element.parentElement?.parentElement];
  return holders.some(
    holder =>
      holder &&
      holder.clientHeight < MAX_FIELD_HEIGHT &&
      holder.querySelectorAll(CONTROLS_PROPER).length === 1 &&
      holder.querySelector('[role=combobox], [role=switch], [role=slider]'),
  );
}

/** @param {Element} element */
export function isInteractive(element) {
  return isWidgetRole(roleOf(element)) ? !element.matches('select option, datalist option') : isClickable(element);
}

/** @param {Element} element */
function labelOf(element) {
  const given = element.getAttribute('aria-label') || element.getAttribute('title') || placeholderOf(element);
  return shorten(collapse(given) || titleOf(element), 100);
}

/**
 * Counts this frame's interactive elements and describes a run of them, visible ones first.
 * @param {import('../select/engines.js').Searched} page
 * @param {ListInteractive} run
 */
export function listInteractive(page, { skip, take }) {
  const all = page.elements.filter(isInteractive);
  const shown = new Set(all.filter(element => isSeen(element) || faceOf(element)));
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
