// Tells what stands around and between the paragraphs of a story from the story itself, mostly by the layout.
import { roleOf } from '../aria/roles.js';
import { isBlock } from '../visible/prose.js';
import { walk } from '../visible/walk.js';

/**
 * @typedef {import('../visible/sight.js').Sight} Sight
 * @typedef {object} Block
 * @property {Sight} sight
 * @property {Block | null} outer
 * @property {number} own The characters in its own lines that are not in links.
 * @property {number} all The characters in it, at any depth.
 * @property {number} linked
 * @property {number} story Those that are in paragraphs of the story.
 * @property {number} largestFont
 */

const LEAST_PARAGRAPH = 80;
const SMALL_PRINT = 0.87;
const MOST_LINKED = 0.8;
const MOST_IN_A_DATELINE = 120;
/** What holds more of the story than this is never left out. */
const MOST_STORY = 0.25;
const EXTRA_ROLES = /^(navigation|complementary|contentinfo|search|dialog|toolbar|menu|button)$/;
const EXTRA_NAMES =
  /(^|[^a-z])(caption|credits?|byline|breadcrumbs?|share|sharing|related|newsletter|subscribe|advert(isement)?|timestamp|dateline|tags|gallery|video|player)($|[^a-z])/;
/** These belong to a story whatever their print. */
const KEPT = 'pre, table, blockquote, h1';

/** @param {Element} top */
function blocksIn(top) {
  /** @type {Block[]} */
  const blocks = [];
  /** @type {Block | null} */
  let block = null;
  let linkDepth = 0;
  walk(top, 'seen', {
    element({ element, sight }) {
      const [outer, isLink] = [block, Number(element.matches('a[href]'))];
      if (!outer || isBlock(sight.display))
        blocks.push((block = { sight, outer, own: 0, all: 0, linked: 0, story: 0, largestFont: 0 }));
      linkDepth += isLink;
      return () => void ([block, linkDepth] = [outer, linkDepth - isLink]);
    },
    text(text, { sight }) {
      const length = text.trim().length;
      if (!block || !length) return;
      block[linkDepth ? 'linked' : 'own'] += length;
      block.all += length;
      block.largestFont = Math.max(block.largestFont, parseFloat(sight.style.fontSize));
    },
  });
  return blocks;
}

/**
 * The captions, credits, side columns and lists of links inside an element. There are none where it has no story.
 * @param {Element} top
 */
export function extrasIn(top) {
  const blocks = blocksIn(top);
  const long = blocks.filter(block => block.own >= LEAST_PARAGRAPH && !block.sight.inPre);
  const weightOf = (/** @type {Block[]} */ group) => group.reduce((sum, block) => sum + block.own, 0);
  const bySize = Map.groupBy(long, block => parseFloat(block.sight.style.fontSize));
  const [font, paragraphs] = [...bySize].sort(([, a], [, b]) => weightOf(b) - weightOf(a))[0] ?? [0, []];
  const [column] = [...Map.groupBy(paragraphs, block => block.outer).values()].sort(
    (a, b) => weightOf(b) - weightOf(a),
  );
  if (!column) return new Set();
  const left = column.reduce((least, { sight }) => Math.min(least, sight.box.left), Infinity);
  const right = column.reduce((most, { sight }) => Math.max(most, sight.box.right), -Infinity);

  for (const block of paragraphs) block.story = block.own;
  for (const { outer, all, linked, story, largestFont } of blocks.toReversed()) {
    if (!outer) continue;
    Object.assign(outer, { all: outer.all + all, linked: outer.linked + linked, story: outer.story + story });
    outer.largestFont = Math.max(outer.largestFont, largestFont);
  }
  const mostStory = MOST_STORY * weightOf(paragraphs);

  /** @param {Block} block */
  function isExtra({ sight, all, linked, story, largestFont }) {
    const { element, box, style } = sight;
    if (!all || story > mostStory || element.closest(KEPT) || element.querySelector(KEPT)) return false;
    const names = `${element.getAttribute('class')} ${element.getAttribute('id')}`;
    if (element.matches('figcaption') || EXTRA_ROLES.test(roleOf(element))) return true;
    if (!element.matches('p, h2, h3, h4, section') && EXTRA_NAMES.test(names.toLowerCase())) return true;
    if (story) return false;
    const isBeside = box.width > 0 && (box.right <= left || box.left >= right);
    if (isBeside || style.position === 'fixed') return true;
    if (element.querySelector('img') || element.closest('li, h2, h3, h4')) return false;
    return (
      largestFont < SMALL_PRINT * font ||
      linked > MOST_LINKED * all ||
      (all < MOST_IN_A_DATELINE && element.querySelector('time') !== null)
    );
  }
  return new Set(blocks.filter(isExtra).map(block => block.sight.element));
}
