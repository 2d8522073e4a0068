// The visible content of an element as text, or as shallow HTML for the daemon to turn into Markdown.
import { isCell, tableTagOf } from '../aria/grids.js';
import { perCall } from '../dom/memo.js';
import { childFrames } from '../dom/owners.js';
import { absoluteUrl } from '../dom/strings.js';
import { gapBefore } from '../dom/tables.js';
import { generatedText } from '../visible/generated.js';
import { gapAround, isBlock, Prose } from '../visible/prose.js';
import { withRevealed } from '../visible/reveal.js';
import { isCode, isInSight } from '../visible/sight.js';
import { walk } from '../visible/walk.js';
import { extrasIn } from './article.js';
import { isListing } from './listings.js';
import { cellsByRow } from './rows.js';
import { readWhole } from './scroll_through.js';

/** @typedef {import('../visible/sight.js').Sight} Sight */

const KEPT_TAGS = new Set([
  'a',
  'article',
  'aside',
  'b',
  'blockquote',
  'br',
  'caption',
  'code',
  'dd',
  'dl',
  'dt',
  'em',
  'figcaption',
  'figure',
  'footer',
  'h1',
  'h2',
  'h3',
  'h4',
  'h5',
  'h6',
  'header',
  'hr',
  'i',
  'img',
  'li',
  'main',
  'nav',
  'ol',
  'p',
  'pre',
  'section',
  'strong',
  'table',
  'tbody',
  'td',
  'tfoot',
  'th',
  'thead',
  'tr',
  'ul',
]);
const WITHOUT_PROSE = new Set(['input', 'select', 'textarea', 'video', 'audio', 'object']);
const AROUND_CELLS = /^(table|thead|tbody|tfoot|tr)$/;

/** @param {Sight} sight An icon font draws a word as a picture. */
function hasNoProse({ element, style }) {
  return (
    WITHOUT_PROSE.has(element.localName) ||
    (element.hasAttribute('aria-hidden') && /icon|symbols/i.test(style.fontFamily.split(',')[0]))
  );
}

/** @param {string} text */
function escapeHtml(text) {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;').replaceAll('"', '&quot;');
}

/** @param {Element} element */
function attributesOf(element) {
  // Finding the article goes by class and id.
  const kept = ['class', 'id', 'role', 'alt', 'start', 'colspan', 'rowspan'].map(name => [
    name,
    element.getAttribute(name),
  ]);
  kept.push(['colspan', element.hasAttribute('colspan') ? null : element.getAttribute('aria-colspan')]);
  const [href, src] = [
    element.getAttribute('href'),
    element instanceof HTMLImageElement ? element.currentSrc || element.src : '',
  ];
  if (href !== null && !/^\s*javascript:/i.test(href)) kept.push(['href', absoluteUrl(href)]);
  if (src && !src.startsWith('data:')) kept.push(['src', src]);
  return kept.map(([name, value]) => (value ? ` ${name}="${escapeHtml(value)}"` : '')).join('');
}

/**
 * A table that only arranges the page would make one huge row of Markdown.
 * @param {Element} element
 */
function isLayoutPart(element) {
  const table = /^(t[dhr]|table|tbody|thead|tfoot|caption)$/.test(element.localName) ? element.closest('table') : null;
  return table !== null && isLayoutTable(table);
}

const isLayoutTable = perCall(
  (/** @type {Element} */ table) =>
    table.matches('[role=presentation], [role=none]') || table.querySelector('table, h1, h2') !== null,
);

/** A frame's id stands between two of these while the content is one string. They are taken out of all text. */
const FRAME_MARK = '\0';

/**
 * @param {Element} element
 * @param {Sight} sight
 */
function frameMarkOf(element, sight) {
  const frame = isInSight(sight) && childFrames().find(child => child.owner === element)?.frame;
  return frame ? FRAME_MARK + frame + FRAME_MARK : '';
}

/**
 * The text that a person could read, a line for each block and a tab between cells.
 * @param {Element} top
 * @param {Map<Element, string[]> | null} lists For a whole extract, which has its frames and marks what is struck out:
 *   the rows of the lists that have been scrolled through.
 */
export function seenText(top, lists = null) {
  const prose = new Prose();
  let cellDepth = 0;
  walk(top, 'seen', {
    text(raw, { sight }) {
      const plain = raw.replaceAll(FRAME_MARK, '');
      const text = lists && sight.isStruck ? plain.replace(/\S(.*\S)?/s, '~~$&~~') : plain;
      if (sight.style.whiteSpaceCollapse === 'collapse' && !isCode(sight)) prose.flow(text);
      else prose.append(text);
    },
    element({ element, sight }) {
      if (hasNoProse(sight)) return false;
      const { display } = sight;
      const isFrame = element.matches('iframe, frame');
      // A grid's cells are blocks, and often hold more of them.
      const isGridCell = display !== 'table-cell' && element.hasAttribute('role') && isCell(element);
      const gap = gapAround(element, isFrame ? 'block' : display) || (display.startsWith('inline-') ? ' ' : '');
      const edge = isGridCell ? '\t' : cellDepth > 0 && gap ? ' ' : gap || (element.matches('[role=row]') ? '\n' : '');
      if (element.localName === 'br' && sight.inPre) prose.append('\n');
      else prose.separate(edge);
      if (isFrame && lists) prose.append(frameMarkOf(element, sight));
      const rows = lists?.get(element);
      if (rows) prose.append(rows.filter(Boolean).join('\n'));
      if (isFrame || rows) prose.separate(edge);
      if (isFrame || rows) return false;
      cellDepth += Number(isGridCell);
      return () => {
        cellDepth -= Number(isGridCell);
        prose.separate(edge);
      };
    },
  });
  return prose.text.replace(/^\n+/, '').trimEnd();
}

/** @param {string} code */
const codeBlock = code => `<pre><code>${escapeHtml(code)}</code></pre>`;

/**
 * The markup for a cell of code that is indented or has several lines. Any other keeps its links and emphasis.
 * @param {Element} cell
 */
function laidOutCodeIn(cell) {
  const code = isListing(cell) ? seenText(cell) : '';
  return /^[ \t]|\n/.test(code) ? codeBlock(code) : undefined;
}

/**
 * The tag that stands for an element, if any does.
 * @param {Sight} sight
 * @param {string[]} open The tags around it.
 */
function tagOf(sight, open) {
  const { element, display } = sight;
  const [name, block] = [element.localName, isBlock(display)];
  // Markdown has no blocks in a link, and no markup in code.
  if (open.includes('pre') || (open.includes('a') && (block || name === 'br'))) return '';
  const part = element.hasAttribute('role') ? tableTagOf(element) : '';
  const own = part || (KEPT_TAGS.has(name) && !isLayoutPart(element) ? name : block ? 'div' : '');
  // A parser would take anything else out of the table.
  if (AROUND_CELLS.test(open.at(-1) ?? '')) return /^(t[dhr]|thead|tbody|tfoot|caption)$/.test(own) ? own : '';
  // Its items bring their own numbers.
  if (own === 'ol' && element.firstElementChild && generatedText(element.firstElementChild, '::before')) return 'ul';
  const isCodeBlock = sight.editor?.content === element || (block && own === 'div' && isCode(sight));
  return isCodeBlock ? 'pre' : own;
}

/**
 * @param {Element} top
 * @param {number} mostDepth The daemon's converters recurse, so tags beyond this depth give way to their content.
 * @param {Map<Element, string[]>} lists
 * @param {Set<Element>} leftOut
 */
function seenHtml(top, mostDepth, lists, leftOut) {
  /** @type {string[]} */
  const html = [];
  /** The tags that are open. @type {string[]} */
  const open = [];
  let isAtLineStart = true;
  /** @param {string} code */
  const addCode = code => {
    html.push(code);
    if (code) isAtLineStart = code.endsWith('\n');
  };
  const endLine = () => addCode(isAtLineStart ? '' : '\n');
  walk(top, 'seen', {
    text(text, { sight: { style, isStruck } }) {
      const escaped = escapeHtml(text.replaceAll(FRAME_MARK, ''));
      if (open.includes('pre')) return addCode(escaped);
      const broken = style.whiteSpaceCollapse === 'collapse' ? escaped : escaped.replaceAll('\n', '<br>');
      html.push(isStruck ? `<del>${broken}</del>` : broken);
    },
    element({ element, sight }) {
      if (hasNoProse(sight) || leftOut.has(element)) return false;
      const name = element.localName;
      if (name === 'iframe' || name === 'frame') {
        const mark = frameMarkOf(element, sight);
        html.push(mostDepth > 0 ? `<div>${mark}</div>` : `<br>${mark}<br>`);
      }
      if (element instanceof HTMLImageElement && isInSight(sight)) {
        html.push(element.src.startsWith('data:') ? escapeHtml(element.alt) : `<img${attributesOf(element)}>`);
      }
      if (['iframe', 'frame', 'img'].includes(name)) return false;
      if (open.includes('pre')) {
        if (name === 'br') addCode('\n');
        if (!isBlock(sight.display) || sight.display === 'table-cell') return true;
        endLine();
        return endLine;
      }
      const tag = open.length < mostDepth ? tagOf(sight, open) : '';
      // Rows that were scrolled through are markup already.
      if (tag === 'table' && !lists.size && isListing(element)) {
        // An empty cell keeps its tab, so that the two sides of a diff stay apart.
        const lines = cellsByRow(element, seenText).map(cells => cells.join('\t'));
        html.push(codeBlock(lines.join('\n')));
        return false;
      }
      const edge = isBlock(sight.display) || name === 'br' || sight.display.startsWith('inline-') ? ' ' : '';
      if (tag === 'td' || tag === 'th') html.push('<td></td>'.repeat(gapBefore(element)));
      html.push(edge, tag && `<${tag}${attributesOf(element)}>`, tag === 'pre' ? '<code>' : '');
      if (tag === 'br' || tag === 'hr') return false;
      if (tag) open.push(tag);
      isAtLineStart = true;
      const close = () => void html.push(tag === 'pre' ? '</code>' : '', tag && `</${open.pop()}>`, edge);
      const content = lists.get(element)?.join('') ?? (tag === 'td' ? laidOutCodeIn(element) : undefined);
      if (content === undefined) return close;
      html.push(content);
      close();
      return false;
    },
  });
  // Spaces at the inner edges of a link or block would show in the Markdown.
  return html
    .join('')
    .replaceAll('</del><del>', '')
    .replace(/(<a(?: [^>]*)?>) +/g, ' $1')
    .replace(/(?<![ \n])[ \n]+<\/(a|p|div|li)>/g, '</$1> ');
}

/**
 * @param {Element} top
 * @param {ReadContent} request
 * @returns {Promise<Content>}
 */
export async function contentOf(top, { tagDepth, scrollMs, isArticle }) {
  /** @type {(element: Element, lists?: Map<Element, string[]>) => string} */
  const read = (element, lists = new Map()) =>
    tagDepth === null
      ? seenText(element, lists)
      : seenHtml(element, tagDepth, lists, isArticle ? extrasIn(element) : new Set());
  const { result, partial } = await readWhole(
    top,
    scrollMs,
    row => read(row),
    lists => withRevealed(() => read(top, lists)),
  );
  const parts = result.split(FRAME_MARK);
  const [pieces, frames] = [0, 1].map(parity => parts.filter((_, index) => index % 2 === parity));
  return { pieces, frames, title: document.title, partial };
}
