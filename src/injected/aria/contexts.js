// Tells controls of the same name apart by their row or card.
import { isWidgetRole, roleOf } from './roles.js';
import { walk } from '../visible/walk.js';
import { collapse, shorten } from '../dom/strings.js';
import { closest, contains, renderedParentOf } from '../dom/tree.js';

const CONTEXT_LENGTH = 40;
const MAX_CLIMB = 12;
const MAX_VISITED = 200;
const ROW = 'li, tr, article, [role=row], [role=listitem], [role=article]';
const HEADING = 'h1, h2, h3, h4, h5, h6, legend, [role=heading]';

/**
 * A few words that stand for a container: its heading, or else its first text.
 * @param {Element} container
 * @param {Element} control
 * @param {boolean} atLength Its first text is not enough.
 */
function captionOf(container, control, atLength = false) {
  let [caption, visited] = ['', 0];
  walk((atLength ? null : container.querySelector(HEADING)) ?? container, 'seen', {
    element({ element }) {
      visited++;
      return element !== control;
    },
    text(text, { element }) {
      if (!/[\p{L}\p{N}]/u.test(text) || contains(control, element)) return;
      const widget = closest(element, outer => outer === container || isWidgetRole(roleOf(outer)));
      if (!widget || widget === container || roleOf(widget) === 'link') caption += ` ${collapse(text)}`;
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
    for (let outer = renderedParentOf(twin); outer && lineage.length < MAX_CLIMB; outer = renderedParentOf(outer)) {
      lineage.push(outer);
      held.set(outer, (held.get(outer) ?? 0) + 1);
    }
    return lineage;
  });
  const containers = lineages.map(lineage => {
    const own = lineage.filter(outer => held.get(outer) === 1 && !outer.matches('html, body'));
    return own.find(outer => outer.matches(ROW) || outer.querySelector(HEADING)) ?? own.at(-1);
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
