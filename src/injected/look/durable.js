// Selectors that will find an element again on another visit, for actions that named it by ref or by point.
import { rowCaptionOf } from '../aria/contexts.js';
import { textStart } from '../visible/text.js';
import { Searched } from '../select/engines.js';
import { childFrames } from '../select/frames.js';
import { isClickable } from './interactive.js';
import { elementNumbered } from '../dom/nodes.js';
import { bestOf, runQuery } from '../select/query.js';
import { isWidgetRole, roleOf } from '../aria/roles.js';
import { candidatesFor, suggestSelector } from '../select/suggest.js';
import { closest, elementAt, parentOf } from '../dom/tree.js';

const MAX_SCOPES = 3;

/**
 * Selectors for what lies around an element, nearest first: its row by its words, and containers by name.
 * @param {Element} element
 * @returns {Generator<[string, Part]>}
 */
function* scopesAround(element) {
  const [text] = rowCaptionOf(element).match(/^[\p{L}\p{N}][\p{L}\p{N} .,@_-]*/u) ?? [];
  for (let outer = parentOf(element); outer; outer = parentOf(outer)) {
    const [tag, id, testid] = [outer.localName, outer.getAttribute('id'), outer.getAttribute('data-testid')];
    if (text && ['li', 'tr', 'article'].includes(tag))
      yield [`{^${tag}}${text.trim()}`, { kind: 'tag', tag, text: text.trim(), exact: false, index: null }];
    if (testid && /^[\w-]+$/.test(testid)) yield [`testid=${testid}`, { kind: 'testid', text: testid, exact: false }];
    // An id with a number in it is likely to be another one next time.
    if (id && /^[a-z][a-z_-]*$/i.test(id)) yield [`#${id}`, { kind: 'css', css: `#${id}`, paths: [] }];
  }
}

/**
 * Counts among look-alikes only if nothing around the element tells it from them.
 * @param {Element} element
 */
function durableSelector(element) {
  const page = new Searched(document);
  const plain = suggestSelector(element, page);
  if (!/ >> nth=\d+$/.test(plain)) return plain;
  const tag = CSS.escape(element.localName);
  const role = roleOf(element);
  const candidates = [...candidatesFor(element)];
  if (isWidgetRole(role))
    candidates.push([`role=${role}`, { kind: 'role', role, name: null, exact: false, states: [] }]);
  candidates.push([tag, { kind: 'css', css: tag, paths: [] }]);
  for (const [scope, outer] of [...scopesAround(element)].slice(0, MAX_SCOPES)) {
    for (const [written, part] of candidates) {
      const { matches } = runQuery({ parts: [outer, part], starts: [0], strict: false }, page);
      const own = matches.find(match => match.element === element);
      const isAlone = own && matches.every(match => match === own || match.quality > own.quality);
      if (isAlone && bestOf(matches)?.element === element) return `${scope} >> ${written}`;
    }
  }
  return plain;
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
