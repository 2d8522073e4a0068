// Each match of a selector as a record of fields.
import { Searched } from '../select/engines.js';
import { isSecret, valueOf } from '../act/fields.js';
import { absoluteUrl } from '../dom/strings.js';
import { bestOf, runQuery, syntaxProblem } from '../select/query.js';
import { renderedText } from '../visible/text.js';
import { isRendered } from '../visible/visibility.js';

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

/** @type {Calls['records']} */
export function records({ query, fields }) {
  const invalid = syntaxProblem(fields.flatMap(field => field.parts));
  if (invalid) return { refused: invalid };
  const done = runQuery(query, new Searched(document)).matches.map(({ element }) => {
    const record = new Searched(element);
    return Object.fromEntries(
      fields.map(({ name, parts, attribute }) => {
        const source = parts.length
          ? bestOf(runQuery({ parts, starts: [0], strict: false }, record).matches)?.element
          : element;
        return [name, source ? readField(source, attribute) : null];
      }),
    );
  });
  return { done };
}
