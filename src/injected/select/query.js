// Runs a selector's parts in turn and ranks what they match.
import { Searched, matchPart } from './engines.js';
import { nearestRole } from '../aria/roles.js';
import { oncePerCall } from '../dom/memo.js';
import { isPartial } from '../dom/strings.js';
import { closestMatching, contains, isInClosedRoot, parentOf } from '../dom/tree.js';
import { isFaint, isVisible, standInsOf } from '../visible/visibility.js';

/** Ranks add up. The daemon compares them between frames; 0 cannot be beaten. */
export const HIDDEN_RANK = 100;
const CLOSED_RANK = 50;
/** Nothing reaches an inert element, so any other that is visible comes first. */
const INERT_RANK = 10;
const FAINT_RANK = 0.15;

/**
 * What is wrong with a part that only the page can judge, else null.
 * @param {Part[]} parts
 */
export function syntaxProblem(parts) {
  for (const part of parts) {
    const meant = part.kind === 'role' ? nearestRole(part.role) : null;
    if (meant) return `there is no such role. Did you mean "${meant}"?`;
    try {
      if (part.kind === 'css')
        for (const { css } of part.css ? [part] : part.paths.flat())
          document.createDocumentFragment().querySelector(css);
      if ('flags' in part && typeof part.flags === 'string')
        RegExp(('text' in part ? part.text : part.name) ?? '', part.flags);
      if (part.kind === 'xpath')
        document.evaluate(part.xpath, document.createElement('p'), null, XPathResult.ANY_UNORDERED_NODE_TYPE);
    } catch (error) {
      if ('flags' in part)
        return `${error instanceof Error ? error.message : error}. For text with slashes, put it in quotes`;
      return part.kind === 'css'
        ? 'it is not valid CSS. For text, write text=…'
        : 'it is not an XPath that selects nodes';
    }
  }
  return null;
}

/**
 * @param {Query} query
 * @param {Searched} page
 * @returns {{matches: Match[], before: Match[][]}} The matches in document order, and for each
 *   part those that it searched inside.
 */
export function runQuery({ parts, starts }, page) {
  /** @type {Match[]} */
  let matches = [];
  const before = parts.map((part, index) => {
    const outers = matches;
    if (part.kind === 'nth') {
      const chosen = outers.at(part.index);
      matches = chosen ? [{ ...chosen, quality: 0, counted: true }] : [];
      return outers;
    }
    /** @param {Searched} searched */
    const matchIn = searched =>
      matchPart(part, searched).map(match => ({ ...match, isPartial: isPartial(match.quality) }));
    const inside = (
      part.kind === 'xpath' || (part.kind === 'css' && part.css.includes(':scope')) ? outers : outermost(outers)
    ).flatMap(outer =>
      matchIn(new Searched(outer.element)).map(match => ({ ...match, quality: match.quality + outer.quality })),
    );
    matches = inDocumentOrder(starts.includes(index) ? inside.concat(matchIn(page)) : inside, page);
    if (part.kind === 'tag' && part.index !== null) {
      matches = matches
        .map(match => ({ match, rank: rankOf(match) }))
        .sort((a, b) => a.rank - b.rank)
        .slice(part.index - 1, part.index)
        .map(({ match }) => match);
    }
    return outers;
  });
  return { matches, before };
}

/**
 * Drops scopes inside another that is no worse, which would find the same elements again.
 * @param {Match[]} scopes
 */
function outermost(scopes) {
  const qualities = new Map(scopes.map(scope => [scope.element, scope.quality]));
  return scopes.filter(({ element, quality }) => {
    let outer = parentOf(element);
    while (outer && (qualities.get(outer) ?? Infinity) > quality) outer = parentOf(outer);
    return !outer;
  });
}

/**
 * @param {Match[]} matches
 * @param {Searched} page
 */
export function inDocumentOrder(matches, page) {
  if (matches.length < 2) return matches;
  /** @type {Map<Element, Match>} */
  const best = new Map();
  for (const match of matches) {
    if (match.quality < (best.get(match.element)?.quality ?? Infinity)) best.set(match.element, match);
  }
  return [...best.values()].sort((a, b) => (page.placeOf(a.element) ?? 0) - (page.placeOf(b.element) ?? 0));
}

const closestInert = closestMatching('[inert]');
const topModal = oncePerCall(() => [...document.querySelectorAll(':modal')].at(-1));

/** @param {Element} element */
function isInert(element) {
  const modal = topModal();
  return modal ? !contains(modal, element) : closestInert(element) !== null;
}

/** @param {Match} match */
export function rankOf({ element, quality }) {
  const rank = quality + (isInClosedRoot(element) ? CLOSED_RANK : 0) + (isInert(element) ? INERT_RANK : 0);
  if (standInsOf(element).length) return rank;
  if (!isVisible(element)) return rank + HIDDEN_RANK;
  return isFaint(element) ? rank + FAINT_RANK : rank;
}

/**
 * The match to act on, and its rank.
 * @param {Match[]} matches
 */
export function bestOf(matches) {
  if (matches[0]?.counted) return { element: matches[0].element, rank: 0 };
  let best = null;
  for (const match of matches) {
    if (best && match.quality >= best.rank) continue;
    const rank = rankOf(match);
    if (!best || rank < best.rank) best = { element: match.element, rank };
  }
  return best;
}
