// The visible content of an element as plain, shallow HTML, for the daemon to turn into Markdown.
import { absoluteUrl } from './outline.js';
import { enter, isInSight, readableText, sightAround } from './sight.js';
import { renderedChildrenOf } from './tree.js';

const KEPT_TAGS = new Set(['a', 'article', 'aside', 'b', 'blockquote', 'br', 'caption', 'code', 'dd', 'del', 'dl', 'dt', 'em',
  'figcaption', 'figure', 'footer', 'h1', 'h2', 'h3', 'h4', 'h5', 'h6', 'header', 'hr', 'i', 'img', 'li', 'main', 'nav', 'ol', 'p',
  'pre', 'section', 'strong', 'table', 'tbody', 'td', 'tfoot', 'th', 'thead', 'tr', 'ul']);
const WITHOUT_PROSE = new Set(['input', 'select', 'textarea', 'iframe', 'video', 'audio', 'canvas', 'object']);
/** The daemon's converters recurse, so tags beyond this depth give way to their content. */
const MAX_TAG_DEPTH = 48;

/** @param {string} text */
function escapeHtml(text) {
  return text.replace(/[&<>"]/g, character => `&#${character.charCodeAt(0)};`);
}

/** @param {Element} element */
function attributesOf(element) {
  // Finding the article goes by class and id.
  const kept = ['class', 'id', 'role', 'alt', 'start', 'colspan', 'rowspan'].map(name => [name, element.getAttribute(name)]);
  const [href, src] = [element.getAttribute('href'), element instanceof HTMLImageElement ? element.currentSrc || element.src : ''];
  if (href !== null && !/^\s*javascript:/i.test(href)) kept.push(['href', absoluteUrl(href)]);
  if (src && !src.startsWith('data:')) kept.push(['src', src]);
  return kept.map(([name, value]) => value ? ` ${name}="${escapeHtml(value)}"` : '').join('');
}

/**
 * A table that only arranges the page would make one huge row of Markdown.
 * @param {Element} element
 */
function isLayoutPart(element) {
  const table = /^(t[dhr]|table|tbody|thead|tfoot|caption)$/.test(element.localName) ? element.closest('table') : null;
  if (!table) return false;
  if (!layoutTables.has(table)) layoutTables.set(table, table.matches('[role=presentation], [role=none]') || table.querySelector('table, h1, h2') !== null);
  return layoutTables.get(table);
}

/** @type {WeakMap<Element, boolean>} */
let layoutTables = new WeakMap();

/** @param {Element} top */
export function flatten(top) {
  layoutTables = new WeakMap();
  const around = sightAround(top, null);
  const html = [];
  /** @type {(string | {node: Node, sight: import('./sight.js').Sight, depth: number})[]} */
  const pending = around ? [{ node: top, sight: around, depth: 0 }] : [];
  for (let next; (next = pending.pop()) !== undefined;) {
    if (typeof next === 'string') {
      html.push(next);
      continue;
    }
    const { node, depth } = next;
    if (node instanceof Text) html.push(escapeHtml(readableText(node, next.sight)));
    const sight = node instanceof Element && !WITHOUT_PROSE.has(node.localName) ? enter(node, next.sight) : null;
    if (!sight || !(node instanceof Element) || (node.localName === 'img' && !isInSight(sight))) continue;
    const isBlock = !/^inline|^contents/.test(sight.style.display);
    const wanted = KEPT_TAGS.has(node.localName) && !isLayoutPart(node) ? node.localName : isBlock ? 'div' : '';
    const tag = depth < MAX_TAG_DEPTH ? wanted : '';
    html.push(tag ? `<${tag}${attributesOf(node)}>` : isBlock ? ' ' : '');
    if (!/^(br|hr|img)$/.test(tag)) pending.push(tag ? `</${tag}>` : isBlock ? ' ' : '');
    for (const child of [...renderedChildrenOf(node)].reverse()) pending.push({ node: child, sight, depth: tag ? depth + 1 : depth });
  }
  return { html: html.join(''), title: document.title };
}

/**
 * The markup as it is now, open shadow roots included and passwords left out.
 * @param {Element} element
 */
export function markupOf(element) {
  const roots = [element, ...element.querySelectorAll('*')].flatMap(inner => inner.shadowRoot ?? []);
  const shell = /** @type {Element} */ (document.implementation.createHTMLDocument().importNode(element, false)).outerHTML;
  const end = shell.lastIndexOf('</');
  const html = end < 0 || !roots.length ? element.outerHTML : shell.slice(0, end) + element.getHTML({ shadowRoots: roots }) + shell.slice(end);
  return html.replace(/<input(?: [^\s=]+="[^"]*")*>/g, tag => / type="password"/i.test(tag) ? tag.replace(/ value="[^"]*"/, '') : tag);
}
