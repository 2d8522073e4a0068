// Selectors that will find an element again on another visit: exact ones, with no other match that can be seen.
import { rowCaptionOf } from '../aria/contexts.js';
import { nameOf } from '../aria/names.js';
import { childFrames } from '../dom/owners.js';
import { textStart } from '../visible/text.js';
import { Searched } from '../select/engines.js';
import { isClickable } from './interactive.js';
import { elementNumbered } from '../dom/nodes.js';
import { HIDDEN_RANK, bestOf, rankOf, runQuery } from '../select/query.js';
import { isWidgetRole, roleOf } from '../aria/roles.js';
import { candidatesFor, css } from '../select/suggest.js';
import { closest, elementAt, parentOf } from '../dom/tree.js';

const MAX_SCOPES = 5;
const NAMED_CONTAINERS = /^(dialog|alertdialog|form|group|radiogroup|region|navigation|tabpanel|menu|toolbar)$/;

/** @typedef {[string, ...Part[]]} Written A selector as it is written, and as it is parsed. */

/** @param {Part} part */
const isInexact = part => 'exact' in part && !part.exact && !('flags' in part && typeof part.flags === 'string');

/**
 * The matches that a strict replay could take for the one meant.
 * @param {Match[]} matches
 */
export const seenAmong = matches => matches.filter(match => rankOf(match) < HIDDEN_RANK);

/**
 * @param {Element} element
 * @param {Match[]} matches
 */
function isAlone(element, matches) {
  if (matches.length < 2) return matches[0]?.element === element;
  const isRival = (/** @type {Match} */ match) => match.element !== element && rankOf(match) < HIDDEN_RANK;
  return !matches.some(isRival) && bestOf(matches)?.element === element;
}

/**
 * Selectors for what lies around an element, nearest first: its row by its words, and containers by name.
 * @param {Element} element
 * @returns {Generator<Written>}
 */
function* scopesAround(element) {
  const caption = rowCaptionOf(element);
  const start = caption.match(/^[\p{L}\p{N}][\p{L}\p{N} .,@_-]*/u)?.[0].trim();
  for (let outer = parentOf(element); outer; outer = parentOf(outer)) {
    const [tag, id, testid] = [outer.localName, outer.getAttribute('id'), outer.getAttribute('data-testid')];
    if (start && ['li', 'tr', 'article'].includes(tag)) {
      // The row of "Ada" must not be taken for that of "Adam".
      const xpath = `ancestor-or-self::${tag}[1]`;
      for (const text of new Set([caption, caption.replace(/^[^\p{L}]+ /u, '')]))
        yield [
          `text=${JSON.stringify(text)} >> xpath=${xpath}`,
          { kind: 'text', text, exact: true },
          { kind: 'xpath', xpath },
        ];
      yield [`{^${tag}}${start}`, { kind: 'tag', tag, text: start, exact: false, index: null }];
    }
    const role = roleOf(outer);
    if (NAMED_CONTAINERS.test(role)) {
      const name = nameOf(outer) || null;
      const written = `role=${role}${name ? `[name=${JSON.stringify(name)}]` : ''}`;
      if (name || role.endsWith('dialog')) yield [written, { kind: 'role', role, name, exact: true, states: [] }];
    }
    if (testid && /^[\w-]+$/.test(testid)) yield [`testid=${testid}`, { kind: 'testid', text: testid, exact: false }];
    // An id with a number in it is likely to be another one next time.
    if (id && /^[a-z][a-z_-]*$/i.test(id)) yield css(`#${id}`);
  }
}

/**
 * It counts among look-alikes only if nothing around the element tells it from them.
 * @param {Element} element
 */
export function durableSelector(element, page = new Searched(document)) {
  /** @param {Part[]} parts */
  const matchesOf = parts => runQuery({ parts, starts: [0], strict: false }, page).matches;
  /** @type {Written[]} */
  const named = [];
  for (const [written, part] of candidatesFor(element)) {
    if (isInexact(part) && part.kind !== 'testid') continue;
    // What a list numbers its rows by moves to another record.
    if (named.length && part.kind === 'css' && /\d/.test(part.css) && rowCaptionOf(element)) continue;
    if (isAlone(element, matchesOf([part]))) return written;
    named.push([written, part]);
  }
  const [role, byTag] = [roleOf(element), css(CSS.escape(element.localName))];
  /** @type {Written} */
  const byRole = [`role=${role}`, { kind: 'role', role, name: null, exact: false, states: [] }];
  const candidates = [...named, ...(isWidgetRole(role) ? [byRole] : []), byTag];
  for (const [scope, ...outer] of [...scopesAround(element)].slice(0, MAX_SCOPES)) {
    for (const [written, ...inner] of candidates)
      if (isAlone(element, matchesOf([...outer, ...inner]))) return `${scope} >> ${written}`;
  }
  for (const [written, ...parts] of candidates) {
    const place = matchesOf(parts).findIndex(match => match.element === element);
    if (place >= 0) return `${written} >> nth=${place}`;
  }
  return byTag[0];
}

/**
 * Whether a query finds the element once its last text is exact, as `exact_form` in src/selector/mod.rs writes it.
 * @param {{query: Query, matches: Match[], page: Searched}} search
 * @param {Element} element
 * @param {boolean} alone Whether it must find no other.
 */
export function findsExactly({ query, matches, page }, element, alone) {
  const index = query.parts.findLastIndex(part => part.kind !== 'nth');
  const last = query.parts[index];
  if (last.kind === 'css' && last.paths.some(path => path.at(-1)?.texts.length)) return false;
  const isText = isInexact(last) && (last.kind !== 'role' || last.name !== null);
  const parts = query.parts.with(index, /** @type {Part} */ ({ ...last, exact: true }));
  const exact = isText ? runQuery({ ...query, parts }, page).matches : matches;
  return alone ? isAlone(element, exact) : exact.some(match => match.element === element);
}

/** @param {SelectorOfNode} request */
export function selectorOfNode({ node }) {
  const element = elementNumbered(node);
  return element && durableSelector(element);
}

/**
 * A selector for what a click at a point means, or the child frame to ask; null where the very spot matters.
 * @param {SelectorAtPoint} request
 */
export function selectorAtPoint({ point }) {
  const hit = elementAt(point);
  if (!hit || hit.matches('canvas, video, img[usemap], input[type=range i], input[type=image i]')) return null;
  const frame = childFrames().find(child => child.owner === hit)?.frame;
  if (frame && hit instanceof HTMLElement) {
    const [box, style] = [hit.getBoundingClientRect(), getComputedStyle(hit)];
    if (Math.abs(box.width - hit.offsetWidth) > 1 || Math.abs(box.height - hit.offsetHeight) > 1) return null;
    const x = point.x - box.left - hit.clientLeft - parseFloat(style.paddingLeft);
    return { frame, point: { x, y: point.y - box.top - hit.clientTop - parseFloat(style.paddingTop) } };
  }
  const widget = closest(hit, element => isWidgetRole(roleOf(element)));
  if (widget) return roleOf(widget) === 'slider' ? null : { selector: durableSelector(widget) };
  const isWords = !hit.childElementCount && textStart(hit) && !hit.matches('html, body');
  const meant = isWords ? hit : closest(hit, element => isClickable(element));
  // A large blank surface, such as a map, is clicked for the spot.
  const isSurface = meant && !isWords && Math.min(meant.clientWidth, meant.clientHeight) > 100;
  return meant && !isSurface ? { selector: durableSelector(meant) } : null;
}
