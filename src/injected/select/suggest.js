// Writes a selector for an element, and proves it by running it.
import { hasTag } from './engines.js';
import { nameOf, placeholderOf } from '../aria/names.js';
import { bestOf, runQuery } from './query.js';
import { isWidgetRole, roleOf } from '../aria/roles.js';
import { perCall } from '../dom/memo.js';
import { collapse } from '../dom/strings.js';
import { textStart } from '../visible/text.js';

const MAX_TEXT_LENGTH = 60;

/**
 * Selectors that might fit, the most telling first, each as written and as parsed.
 * @param {Element} element
 * @returns {Generator<[string, Part]>}
 */
export function* candidatesFor(element) {
  /**
   * @param {'testid' | 'label' | 'placeholder' | 'text'} kind
   * @param {string} raw
   * @returns {[string, Part][]}
   */
  const textual = (kind, raw) => {
    const text = collapse(raw);
    if (!text || text.length > MAX_TEXT_LENGTH) return [];
    /** @type {[string, Part]} */
    const quoted = [`${kind}=${JSON.stringify(text)}`, { kind, text, exact: true }];
    return /^[\p{L}\p{N}][^>"'()[\]]*$/u.test(text)
      ? [[`${kind}=${text}`, { kind, text, exact: false }], quoted]
      : [quoted];
  };
  const [role, name] = [roleOf(element), nameOf(element)];
  yield* textual('testid', element.getAttribute('data-testid') ?? '');
  if (hasTag('input', element) || hasTag('select', element)) {
    yield* textual('label', name);
    yield* textual('placeholder', placeholderOf(element));
  }
  if (isWidgetRole(role) && name && name.length <= MAX_TEXT_LENGTH) {
    yield [`role=${role}[name=${JSON.stringify(name)}]`, { kind: 'role', role, name, exact: true, states: [] }];
  }
  if (!element.matches('textarea, select')) yield* textual('text', textStart(element));
  const tag = CSS.escape(element.localName);
  const id = element.getAttribute('id');
  if (id && id.length <= MAX_TEXT_LENGTH && /^[a-z_][\w-]*$/i.test(id)) yield css(`#${id}`);
  for (const attribute of ['name', 'href']) {
    const value = element.getAttribute(attribute);
    if (value && /^[^\p{C}\\"]{1,100}$/u.test(value)) yield css(`${tag}[${attribute}="${value}"]`);
  }
}

/**
 * @param {string} css
 * @returns {[string, Part]}
 */
export function css(css) {
  return [css, { kind: 'css', css, paths: [] }];
}

/**
 * @param {Element} element
 * @param {import('./engines.js').Searched} page
 */
export function suggestSelector(element, page) {
  let counted = null;
  for (const [written, part] of candidatesFor(element)) {
    const { places, only } = resultOf(written, part, page);
    if (only === element) return written;
    if (places.has(element)) counted ??= `${written} >> nth=${places.get(element)}`;
  }
  const [tag, part] = css(CSS.escape(element.localName));
  return counted ?? `${tag} >> nth=${resultOf(tag, part, page).places.get(element)}`;
}

/** @typedef {{places: Map<Element, number>, only: Element | null}} Result `only` is the best match, if it has no rival. */

const resultsIn = perCall(() => /** @type {Map<string, Result>} */ (new Map()));

/**
 * Look-alikes share their selectors, each of which is therefore run once.
 * @param {string} written
 * @param {Part} part
 * @param {import('./engines.js').Searched} page
 */
function resultOf(written, part, page) {
  const known = resultsIn(page).get(written);
  if (known) return known;
  const { matches } = runQuery({ parts: [part], starts: [0], strict: false }, page);
  const least = matches.reduce((least, match) => Math.min(least, match.quality), Infinity);
  const bests = matches.filter(match => match.quality === least);
  const only = bests.length === 1 && bestOf(matches)?.element === bests[0].element ? bests[0].element : null;
  const result = { places: new Map(matches.map(({ element }, place) => [element, place])), only };
  resultsIn(page).set(written, result);
  return result;
}
