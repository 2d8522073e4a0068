// Each match of a selector as a record of fields.
import { Searched } from '../select/engines.js';
import { isSecret, valueOf } from '../act/fields.js';
import { absoluteUrl } from '../dom/strings.js';
import { bestOf, runQuery } from '../select/query.js';
import { renderedText } from './reads.js';
import { isRendered } from '../visible/visibility.js';

/** @typedef {{name: string, parts: Part[], attribute: string}} Field */

/**
 * @param {Element} element
 * @param {string} attribute
 */
function readField(element, attribute) {
  const isControl = element.matches('input, textarea, select');
  if (isControl && (attribute === '' || attribute === 'value')) return isSecret(element) ? null : valueOf(element);
  if (!attribute) return isRendered(element) ? renderedText(element) : null;
  const value = element.getAttribute(attribute);
  return value !== null && (attribute === 'href' || attribute === 'src') ? absoluteUrl(value) : value;
}

/** @param {{query: Query, fields: Field[]}} request */
export function records({ query, fields }) {
  return runQuery(query, new Searched(document)).matches.map(({ element }) => {
    const record = new Searched(element);
    return Object.fromEntries(fields.map(({ name, parts, attribute }) => {
      const source = parts.length ? bestOf(runQuery({ parts, starts: [0], strict: false }, record).matches)?.element : element;
      return [name, source ? readField(source, attribute) : null];
    }));
  });
}
