// Each match of a selector as a record of fields.
import { isSecret, valueOf } from '../act/fields.js';
import { faceOf } from '../aria/faces.js';
import { oncePerCall } from '../dom/memo.js';
import { absoluteUrl } from '../dom/strings.js';
import { contains } from '../dom/tree.js';
import { Searched } from '../select/engines.js';
import { bestOf, runQuery, syntaxProblem } from '../select/query.js';
import { withRevealed } from '../visible/reveal.js';
import { isHiddenItself } from '../visible/legibility.js';
import { renderedText } from '../visible/text.js';
import { readWhole } from './scroll_through.js';

/**
 * An attribute is given as it is. Text and values are null where a person could not see them.
 * @param {Element} element
 * @param {string} attribute
 */
function readField(element, attribute) {
  const isControl = element.matches('input, textarea, select');
  if (isControl && (attribute === '' || attribute === 'value')) {
    const isHidden = attribute === '' && isHiddenItself(element) && !faceOf(element);
    return isHidden || isSecret(element) ? null : valueOf(element);
  }
  if (!attribute) return isHiddenItself(element) ? null : renderedText(element);
  const value = element.getAttribute(attribute);
  return value !== null && (attribute === 'href' || attribute === 'src') ? absoluteUrl(value) : value;
}

/**
 * @param {Element} element
 * @param {RecordField[]} fields
 */
function recordOf(element, fields) {
  const record = new Searched(element);
  /** @param {RecordField} field */
  function read({ parts, attribute, all }) {
    const matches = parts.length
      ? runQuery({ parts, starts: [0], strict: false }, record).matches
      : [{ element, quality: 0 }];
    const values = () => matches.flatMap(match => readField(match.element, attribute) ?? []);
    if (all) return values();
    const best = matches.length === 1 ? matches[0] : bestOf(matches);
    return best ? (readField(best.element, attribute) ?? (attribute ? null : (values()[0] ?? null))) : null;
  }
  return Object.fromEntries(fields.map(field => [field.name, read(field)]));
}

/** @type {Calls['records']} */
export async function records({ query, fields, scrollMs }) {
  const invalid = syntaxProblem(fields.flatMap(field => field.parts));
  if (invalid) return { refused: invalid };
  const matches = oncePerCall(() => runQuery(query, new Searched(document)).matches.map(match => match.element));
  /** @param {Element} row */
  const readRow = row => matches().flatMap(element => (contains(row, element) ? [recordOf(element, fields)] : []));
  /** @param {Map<Element, ExtractedRecord[][]>} lists */
  function read(lists) {
    const untold = new Map(lists);
    return matches().flatMap(element => {
      const list = [...lists.keys()].find(list => list !== element && contains(list, element));
      if (!list) return [recordOf(element, fields)];
      const rows = untold.get(list) ?? [];
      untold.delete(list);
      return rows.flat();
    });
  }
  /** @param {import('../visible/virtual.js').Part} part */
  function matters(part) {
    if (matches().some(element => element !== part.element && contains(part.element, element))) return true;
    // A list inside a record is told of, but the record is read at one time.
    part.scroller = null;
    return matches().some(element => contains(element, part.element));
  }
  const top = document.body ?? document.documentElement;
  const { result, partial } = await readWhole(
    top,
    scrollMs,
    readRow,
    lists => withRevealed(() => read(lists)),
    matters,
  );
  return { done: { records: result, partial } };
}
