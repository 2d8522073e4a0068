// What a flow records of an element, and the search for that element after the page has changed.
import { rowCaptionOf } from '../aria/contexts.js';
import { roleOf } from '../aria/roles.js';
import { titleOf } from '../aria/titles.js';
import { shorten } from '../dom/strings.js';
import { Searched } from '../select/engines.js';
import { isVisible, standInsOf } from '../visible/visibility.js';
import { durableSelector } from './durable.js';

const NAME_LENGTH = 80;
const NEIGHBOUR_LENGTH = 30;
const FIELDS = 'input:not([type=hidden i]), select, textarea';
/** Words that turn a name into its opposite, or widen it. */
const DECISIVE =
  /^(not?|never|don|t|without|all|every\w*|nicht|kein\w*|ohne|alle\w*|pas|non|sans|tou[st]\w*|sin|tod[oa]s?)$/;

/** @param {Element} element */
function kindOf(element) {
  const type = element instanceof HTMLInputElement && roleOf(element) === 'textbox' && element.type;
  return `${roleOf(element) || element.localName}${type && type !== 'text' ? ` ${type}` : ''}`;
}

/**
 * The attribute that the page's own code knows it by. One with a number in it is likely to be generated.
 * @param {Element} element
 */
function keyOf(element) {
  // The buttons of a group share their name.
  const names = element.matches('[type=radio i], [type=checkbox i], button') ? 'name value' : 'name';
  for (const attributes of ['data-testid', names, 'id', 'href']) {
    const values = attributes.split(' ').map(attribute => element.getAttribute(attribute) ?? '');
    const value = values.join(' ').trim();
    if (values[0] && /^[\p{L}/_][^\d?]{0,60}$/u.test(value)) return `${attributes.split(' ')[0]}=${value}`;
  }
  return '';
}

/**
 * @param {Element} element
 * @param {Element[]} elements All of the document.
 * @returns {Traits}
 */
export function traitsOf(element, elements, place = elements.indexOf(element)) {
  const kin = element.matches(FIELDS) ? FIELDS : CSS.escape(element.localName);
  /** @param {number} step */
  const neighbour = step => {
    let index = place + step;
    while (elements[index] && !elements[index].matches(kin)) index += step;
    return elements[index] ? shorten(titleOf(elements[index]), NEIGHBOUR_LENGTH) : '';
  };
  const name = shorten(titleOf(element), NAME_LENGTH);
  return {
    role: kindOf(element),
    name,
    key: keyOf(element),
    row: rowCaptionOf(element),
    after: neighbour(-1),
    before: neighbour(1),
  };
}

/** @param {string} text */
const wordsOf = text => new Set(text.toLowerCase().match(/[\p{L}\p{N}]+/gu));

/**
 * Whether a name has gained another meaning, as "Unpaid" has over "Paid", or "Delete all" over "Delete".
 * @param {Set<string>} ours
 * @param {Set<string>} theirs
 */
function meansOther(ours, theirs) {
  const added = [...theirs].filter(word => !ours.has(word));
  return added.some(word => DECISIVE.test(word) || [...ours].some(own => own.length > 2 && word.endsWith(own)));
}

/**
 * How many independent signs say that this is the recorded element. Acting on the wrong one cannot be undone, so a
 * similar name alone is too little.
 * @param {Traits} recorded
 * @param {Traits} found
 */
function evidence(recorded, found) {
  const [ours, theirs] = [wordsOf(recorded.name), wordsOf(found.name)];
  const isSameName = Boolean(found.name) && found.name === recorded.name;
  const wasNeighbour = [recorded.after, recorded.before].includes(shorten(found.name, NEIGHBOUR_LENGTH));
  if (found.row !== recorded.row || (found.name && wasNeighbour)) return 0;
  if (meansOther(ours, theirs) || meansOther(theirs, ours)) return 0;
  const shared = [...ours].filter(word => theirs.has(word)).length;
  const isAlike = shared > 0 && shared / (ours.size + theirs.size - shared) >= 0.5;
  const isSameKey = Boolean(recorded.key) && found.key === recorded.key;
  const isSamePlace = found.after === recorded.after && found.before === recorded.before;
  return Number(isSameName) + Number(isAlike) + Number(isSameKey) + Number(isSamePlace);
}

/** @type {Calls['findSuccessor']} */
export function findSuccessor({ traits }) {
  const page = new Searched(document);
  const candidates = page.elements.flatMap((element, place) => {
    if (kindOf(element) !== traits.role || !(isVisible(element) || standInsOf(element).length)) return [];
    return [{ element, signs: evidence(traits, traitsOf(element, page.elements, place)) }];
  });
  const clear = candidates.filter(({ signs }) => signs >= 2);
  return clear.length === 1 ? durableSelector(clear[0].element, page) : null;
}
