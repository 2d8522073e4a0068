// The visible content of an element as text, or as shallow HTML for the daemon to turn into Markdown.
import { perCall } from '../dom/memo.js';
import { absoluteUrl } from '../dom/strings.js';
import { gapBefore } from '../dom/tables.js';
import { childFrames } from '../select/frames.js';
import { gapAround, isBlock, Prose } from '../visible/prose.js';
import { isInSight } from '../visible/sight.js';
import { walk } from '../visible/walk.js';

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
  'del',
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
  's',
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
const WITHOUT_PROSE = new Set(['input', 'select', 'textarea', 'video', 'audio', 'canvas', 'object']);
/** The daemon's converters recurse, so tags beyond this depth give way to their content. */
const MAX_TAG_DEPTH = 48;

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
 */
export function seenText(top, withFrames = false) {
  const prose = new Prose();
  walk(top, 'seen', {
    text(raw, { sight: { style } }) {
      const text = raw.replaceAll(FRAME_MARK, '');
      if (style.whiteSpaceCollapse === 'collapse') prose.flow(text);
      else prose.append(text);
    },
    element({ element, sight }) {
      if (WITHOUT_PROSE.has(element.localName)) return false;
      const { display } = sight;
      const isFrame = element.matches('iframe, frame');
      const edge = gapAround(element, isFrame ? 'block' : display) || (display.startsWith('inline-') ? ' ' : '');
      prose.separate(edge);
      if (!isFrame) return () => prose.separate(edge);
      if (withFrames) prose.append(frameMarkOf(element, sight));
      prose.separate(edge);
      return false;
    },
  });
  return prose.text.trim();
}

/** @param {Element} top */
function seenHtml(top) {
  /** @type {string[]} */
  const html = [];
  /** The tags that are open. @type {string[]} */
  const open = [];
  walk(top, 'seen', {
    text(text, { sight: { style } }) {
      const escaped = escapeHtml(text.replaceAll(FRAME_MARK, ''));
      html.push(
        style.whiteSpaceCollapse === 'collapse' || open.includes('pre') ? escaped : escaped.replaceAll('\n', '<br>'),
      );
    },
    element({ element, sight }) {
      if (WITHOUT_PROSE.has(element.localName)) return false;
      const name = element.localName;
      if (name === 'iframe' || name === 'frame') html.push(`<div>${frameMarkOf(element, sight)}</div>`);
      if (element instanceof HTMLImageElement && isInSight(sight)) {
        html.push(element.src.startsWith('data:') ? escapeHtml(element.alt) : `<img${attributesOf(element)}>`);
      }
      if (['iframe', 'frame', 'img'].includes(name)) return false;
      // Markdown has no blocks in a link, and no markup in code.
      const isPlain =
        open.length >= MAX_TAG_DEPTH ||
        (open.includes('a') && (isBlock(sight.display) || name === 'br')) ||
        open.includes('pre');
      const tag = isPlain
        ? ''
        : KEPT_TAGS.has(name) && !isLayoutPart(element)
          ? name
          : isBlock(sight.display)
            ? 'div'
            : '';
      const edge = open.includes('pre')
        ? ''
        : isBlock(sight.display) || name === 'br' || sight.display.startsWith('inline-')
          ? ' '
          : '';
      if (tag === 'td' || tag === 'th') html.push('<td></td>'.repeat(gapBefore(element)));
      html.push(
        edge,
        tag && `<${tag}${attributesOf(element)}>`,
        tag === 'pre' ? '<code>' : '',
        name === 'br' && open.includes('pre') ? '\n' : '',
      );
      if (tag === 'br' || tag === 'hr') return false;
      if (tag) open.push(tag);
      return () => void html.push(tag === 'pre' ? '</code>' : '', tag && `</${open.pop()}>`, edge);
    },
  });
  // Spaces at the inner edges of a link or block would show in the Markdown.
  return html
    .join('')
    .replace(/(<a(?: [^>]*)?>) +/g, ' $1')
    .replace(/(?<! ) +<\/(a|p|div|li)>/g, '</$1> ');
}

/**
 * @param {Element} top
 * @param {boolean} html
 * @returns {Content}
 */
export function contentOf(top, html) {
  const parts = (html ? seenHtml(top) : seenText(top, true)).split(FRAME_MARK);
  const [pieces, frames] = [0, 1].map(parity => parts.filter((_, index) => index % 2 === parity));
  return { pieces, frames, title: document.title };
}
