// Tells controls of the same name apart by their row or card.
import { nameOf } from './names.js';
import { isWidgetRole, roleOf } from './roles.js';
import { walk } from '../visible/walk.js';
import { collapse, shorten } from '../dom/strings.js';
import { closest, contains, isBefore, renderedParentOf } from '../dom/tree.js';

const CONTEXT_LENGTH = 40;
const MAX_CLIMB = 12;
const MAX_UNIT_EXCESS = 160;
const MAX_CARD_HEIGHT = 480;
const MAX_VISITED = 200;
const ROW = 'li, tr, article, [role=row], [role=listitem], [role=article]';
const BAR = 'nav, [role=navigation]';
const HEADING = 'h1, h2, h3, h4, h5, h6, legend, [role=heading]';

/**
 * Whether two links are items of one bar, so that neither is the title of the other.
 * @type {(one: Element, other: Element) => boolean}
 */
const arePeers = (one, other) =>
  one.parentElement === other.parentElement && one.classList.length > 0 && other.classList.contains(one.classList[0]);

/**
 * The heading that a control stands under, or else the container's first.
 * @param {Element} container
 * @param {Element} control
 */
function headingBefore(container, control) {
  const headings = [...container.querySelectorAll(HEADING)];
  return (
    (container.matches(ROW) ? null : headings.findLast(heading => isBefore(heading, control))) ?? headings[0] ?? null
  );
}

/**
 * Whether a container is one thing with a control, as a row or a card is, and not a whole region of the page.
 * @param {Element} container
 * @param {Element} control
 */
function isUnit(container, control) {
  const [outer, inner] = [container, control].map(element => element.getBoundingClientRect());
  return outer.height <= inner.height + MAX_UNIT_EXCESS;
}

/**
 * In markup without rows, the nearest text before a control, unless another of its like comes first.
 * @param {Element} branch The control, or its outermost container that holds no other of its like.
 * @param {Map<Element, number>} held
 */
function neighbourOf(branch, held) {
  let neighbour = null;
  for (
    let before = branch.previousElementSibling, steps = 0;
    before && !held.has(before) && steps < MAX_CLIMB;
    before = before.previousElementSibling, steps++
  ) {
    if (before.matches(HEADING)) return before;
    if (!isWidgetRole(roleOf(before)) && /\p{L}/u.test(before.textContent)) neighbour ??= before;
  }
  return neighbour;
}

/**
 * A few words that stand for a container: its heading, or else its first text.
 * @param {Element} container
 * @param {Element} control
 * @param {boolean} atLength Its first text is not enough.
 */
function captionOf(container, control, atLength = false) {
  if (container.matches(BAR) && !container.querySelector(HEADING))
    return shorten(nameOf(container), CONTEXT_LENGTH) || 'navigation';
  let [caption, visited] = ['', 0];
  walk((atLength ? null : headingBefore(container, control)) ?? container, 'seen', {
    element({ element }) {
      visited++;
      return element !== control;
    },
    text(text, { element }) {
      if (!/[\p{L}\p{N}]/u.test(text) || contains(control, element)) return;
      const widget = closest(element, outer => outer === container || isWidgetRole(roleOf(outer)));
      const isTitle = widget && roleOf(widget) === 'link' && (container.matches(ROW) || !arePeers(widget, control));
      if (!widget || widget === container || isTitle) caption += ` ${collapse(text)}`;
    },
    // A bare number says too little.
    isDone: () => visited > MAX_VISITED || (atLength ? caption.length > 2 * CONTEXT_LENGTH : /\p{L}{2}/u.test(caption)),
  });
  return shorten(caption.trim(), (atLength ? 2 : 1) * CONTEXT_LENGTH);
}

/**
 * The caption of the row that a control is in, if it is in one.
 * @param {Element} control
 */
export function rowCaptionOf(control) {
  const row = closest(renderedParentOf(control), outer => outer.matches(ROW));
  return row ? captionOf(row, control) : '';
}

/**
 * A caption for each of several look-alikes: that of its row, or else of the nearest container that
 * has a heading and holds no other of them.
 * @param {Element[]} twins
 */
export function captionsOf(twins) {
  /** @type {Map<Element, number>} */
  const held = new Map();
  const lineages = twins.map(twin => {
    const lineage = [];
    held.set(twin, 1);
    for (let outer = renderedParentOf(twin); outer && lineage.length < MAX_CLIMB; outer = renderedParentOf(outer)) {
      lineage.push(outer);
      held.set(outer, (held.get(outer) ?? 0) + 1);
    }
    return lineage;
  });
  const containers = lineages.map((lineage, index) => {
    const twin = twins[index];
    const own = lineage.filter(outer => held.get(outer) === 1 && !outer.matches('html, body'));
    const isCard = (/** @type {Element} */ outer) => twins.length > 1 || isUnit(outer, twin);
    const cards = own.filter(outer => outer.matches(ROW) || isCard(outer));
    const captioned = (/** @type {Element} */ outer) => captionOf(outer, twin) !== '';
    // A heading that comes later names a card, but not a whole region. A bar of links is named by none of them.
    const isHeaded = (/** @type {Element} */ outer) => {
      const heading = headingBefore(outer, twin);
      return heading !== null && (outer.clientHeight <= MAX_CARD_HEIGHT || isBefore(heading, twin));
    };
    const bar = own.find(outer => outer.matches(BAR));
    const headed = cards.find(outer => outer.matches(ROW) || isHeaded(outer));
    if (bar && !(headed && contains(bar, headed) && captioned(headed))) return bar;
    return (
      headed ??
      own.findLast(outer => twins.length > 1 && isUnit(outer, twin) && captioned(outer)) ??
      cards.find(outer => outer.clientHeight <= MAX_CARD_HEIGHT && captioned(outer)) ??
      (twins.length > 1 && own.length < 2 ? neighbourOf(own.at(-1) ?? twin, held) : null)
    );
  });
  const captions = containers.map((container, index) => (container ? captionOf(container, twins[index]) : ''));
  const alike = Map.groupBy(captions, caption => caption);
  return captions.map((caption, index) => {
    const container = containers[index];
    return container && caption && alike.get(caption)?.length !== 1
      ? captionOf(container, twins[index], true)
      : caption;
  });
}
