// Chooses among matches of one rank, for an action that changes the page.
import { phrase } from '../aria/describe.js';
import { titleOf } from '../aria/titles.js';
import { closest, contains, elementAt } from '../dom/tree.js';
import { enter, isInSight, sightAround, viewportArea } from '../visible/sight.js';
import { HIDDEN_RANK, rankOf } from './query.js';

const MOST_COMPARED = 30;
const BACKDROP_SHARE = 0.9;

/**
 * Whether something lies over an element that no scroll would get it out from under, and its twin is on top of that.
 * @param {Element} element
 * @param {Element} twin
 */
function isBeneath(element, twin) {
  /** @param {Element} target What lies over its centre; null if nothing does, and undefined if it is out of view. */
  function coverOf(target) {
    const around = sightAround(target, viewportArea());
    const sight = around && enter(target, around);
    if (!sight || !isInSight(sight)) return undefined;
    const hit = elementAt({ x: (sight.box.left + sight.box.right) / 2, y: (sight.box.top + sight.box.bottom) / 2 });
    return hit && (contains(target, hit) || contains(hit, target) ? null : hit);
  }
  const cover = coverOf(element);
  if (cover === null) return false;
  const hit = cover ?? elementAt({ x: 2, y: innerHeight - 2 });
  /** @param {Element} outer */
  const hides = outer => {
    const { position } = getComputedStyle(outer);
    const isBackdrop =
      outer.clientWidth >= innerWidth * BACKDROP_SHARE && outer.clientHeight >= innerHeight * BACKDROP_SHARE;
    const isPanel =
      cover && contains(outer, twin) && (position === 'absolute' || outer.matches('dialog, [role=dialog]'));
    return (position === 'fixed' && isBackdrop) || Boolean(isPanel);
  };
  const layer = closest(hit, outer => contains(outer, element) || hides(outer));
  return layer !== null && !contains(layer, element) && coverOf(twin) === null;
}

/**
 * @param {Match[]} matches
 * @param {{element: Element, rank: number}} best
 * @returns {{element: Element, rivals: Rival[]}} The one to act on. If the best matches are all partial, `rivals` has
 *   one for each of their texts.
 */
export function settleTie(matches, best) {
  if (best.rank >= HIDDEN_RANK || matches[0].counted) return { element: best.element, rivals: [] };
  const grade = (/** @type {number} */ rank) => Math.floor(rank * 2);
  const candidates = matches.filter(match => grade(match.quality) <= grade(best.rank)).slice(0, MOST_COMPARED);
  const tied =
    candidates.length > 1 ? candidates.filter(match => grade(rankOf(match)) === grade(best.rank)) : candidates;
  const onTop = tied.find(({ element }) => element !== best.element && isBeneath(best.element, element))?.element;
  const live = onTop ? tied.filter(({ element }) => element === onTop || !isBeneath(element, onTop)) : tied;
  const partial = live.every(match => match.isPartial) ? live : [];
  const texts = Map.groupBy(partial, match => titleOf(match.element));
  return {
    element: onTop ?? best.element,
    rivals: [...texts].map(([text, [first]]) => ({ text, phrase: phrase(first.element) })),
  };
}
