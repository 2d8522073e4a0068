// What each form of selector matches inside one scope.
import { labelText, nameOf, placeholderOf, referencedName } from '../aria/names.js';
import { elementNumbered } from '../dom/nodes.js';
import { isWidgetRole, roleOf, stateOf, writtenRoleOf } from '../aria/roles.js';
import { collapse, matchQuality, QUALITY, unpunctuated } from '../dom/strings.js';
import { titleOf } from '../aria/titles.js';
import { allElements, shadowRoots } from '../dom/structure.js';
import { elementsWithText, findText, indexText } from './text_index.js';
import { descendantsOf, focusedElement, isOverlay, parentOf, rootOf } from '../dom/tree.js';
import { isVisible } from '../visible/visibility.js';

const IMPLICIT_ROLE_RANK = 0.3;
const ROLES_OF_TAG = new Map([
  ['button', ['button']],
  ['a', ['link']],
  ['input', ['textbox', 'searchbox', 'spinbutton', 'checkbox', 'radio', 'slider', 'switch']],
  ['select', ['combobox', 'listbox']],
]);

/** A scope, with what is worked out about it once for all selectors tried in one call. */
export class Searched {
  /** @param {Scope} scope */
  constructor(scope) {
    this.scope = scope;
    /** @type {{elements: Element[] | null, roots: ShadowRoot[]}} */
    const inside = scope === document ? { elements: null, roots: shadowRoots() } : descendantsOf(scope);
    this.listed = inside.elements;
    this.roots = inside.roots;
    /** @type {import('./text_index.js').TextIndex | null} */
    this.textIndex = null;
    /** @type {Map<string, Element[]> | null} */
    this.byRole = null;
    /** @type {Map<Element, number> | null} */
    this.places = null;
  }

  get elements() {
    return (this.listed ??= allElements());
  }

  /** @param {string} role */
  withRole(role) {
    return (this.byRole ??= Map.groupBy(this.elements, roleOf)).get(role) ?? [];
  }

  /**
   * Its place in document order; undefined outside the scope.
   * @param {Element} element
   */
  placeOf(element) {
    return (this.places ??= new Map(this.elements.map((each, place) => [each, place]))).get(element);
  }

  /** @param {string} css */
  select(css) {
    return [this.scope, ...this.roots].flatMap(root => [...root.querySelectorAll(css)]);
  }

  /**
   * @param {string} text
   * @param {(element: Element) => boolean} accept
   */
  findText(text, accept) {
    return findText(this.indexedText(), text, accept);
  }

  indexedText() {
    const top = this.scope instanceof Element ? this.scope : document.documentElement;
    return (this.textIndex ??= top ? indexText(top) : { text: '', pieces: [] });
  }
}

/**
 * @param {Exclude<Part, {kind: 'nth'}>} part
 * @param {Searched} searched
 * @returns {Match[]} In any order, and maybe with repeats.
 */
export function matchPart(part, searched) {
  switch (part.kind) {
    case 'css':
      return exactly(byCss(part, searched));
    case 'xpath':
      return exactly(byXpath(part.xpath, searched.scope));
    case 'node':
      return exactly([elementNumbered(part.node)]);
    case 'focus':
      return exactly([focusedElement() ?? document.documentElement]);
    case 'alt':
    case 'title':
      return graded(searched.select(`[${part.kind}]`), element =>
        matchQuality(element.getAttribute(part.kind) ?? '', part),
      );
    case 'text':
      if (typeof part.flags === 'string') return byPattern(new RegExp(part.text, part.flags), searched);
      return innermost(
        searched.findText(part.text, () => true),
        part.exact ? 0 : 3,
      );
    case 'label':
      return byLabel(part, searched);
    case 'placeholder':
      return graded(searched.select('[placeholder], [aria-placeholder]'), element =>
        matchQuality(placeholderOf(element), part),
      );
    case 'testid':
      return graded(searched.select('[data-testid]'), element =>
        matchQuality(element.getAttribute('data-testid') ?? '', { ...part, exact: true }),
      );
    case 'aria_label':
      return graded(searched.select('[aria-label]'), element =>
        matchQuality(element.getAttribute('aria-label') ?? '', part, 'startsWith'),
      );
    case 'role':
      return byRole(part, searched);
    case 'tag':
      return byTag(part, searched);
  }
}

/** @param {(Element | null)[]} elements */
function exactly(elements) {
  return elements.flatMap(element => (element && !isOverlay(element) ? [{ element, quality: 0 }] : []));
}

/**
 * @param {Element[]} elements
 * @param {(element: Element) => number} grade Negative for no match.
 */
function graded(elements, grade) {
  return elements.map(element => ({ element, quality: grade(element) })).filter(match => match.quality >= 0);
}

/**
 * Drops the matches that hold a visible one which is no worse.
 * @param {Map<Element, number>} qualities
 * @param {number} worst
 */
export function innermost(qualities, worst) {
  const matches = [...qualities]
    .map(([element, quality]) => ({ element, quality }))
    .filter(match => match.quality <= worst);
  if (matches.length < 2) return matches;
  /** @type {Map<Element, number>} */
  const bestInside = new Map();
  for (const { element, quality } of matches.filter(match => isVisible(match.element))) {
    for (
      let outer = parentOf(element);
      outer && (bestInside.get(outer) ?? Infinity) > quality;
      outer = parentOf(outer)
    ) {
      bestInside.set(outer, quality);
    }
  }
  return matches.filter(({ element, quality }) => (bestInside.get(element) ?? Infinity) > quality);
}

/**
 * @param {RegExp} pattern
 * @param {Searched} searched
 */
function byPattern(pattern, searched) {
  const elements = elementsWithText(
    searched.indexedText(),
    text => pattern.test(text),
    () => true,
  );
  const holders = new Set(elements.map(parentOf));
  return exactly(elements.filter(element => !holders.has(element)));
}

/**
 * @param {Compound} compound
 * @param {Searched} searched
 */
function byCompound({ css, texts, visible }, searched) {
  let elements = searched.select(css);
  for (const text of texts) {
    const candidates = new Set(elements);
    const has = (/** @type {string} */ whole) => collapse(whole).toLowerCase().includes(text.toLowerCase());
    elements = elementsWithText(searched.indexedText(), has, element => candidates.has(element));
  }
  return visible ? elements.filter(isVisible) : elements;
}

/**
 * @param {Extract<Part, {kind: 'css'}>} part
 * @param {Searched} searched
 */
function byCss({ css, paths }, searched) {
  // It is empty if the selector has pseudo-classes of ours, which Chrome does not know.
  const plain = css ? searched.select(css) : [];
  if (css && !searched.roots.length) return plain;
  // Chrome's combinators stop at a shadow root, so follow them here, one compound at a time.
  return plain.concat(
    paths
      .filter(path => path.length > 1 || !css)
      .flatMap(([first, ...rest]) =>
        rest.reduce(
          (before, compound) => {
            const { combinator } = compound;
            const earlier = new Set(before);
            const step = '+~'.includes(combinator)
              ? (/** @type {Element} */ element) => element.previousElementSibling
              : parentOf;
            return byCompound(compound, searched).filter(element => {
              let other = step(element);
              if (' ~'.includes(combinator)) while (other && !earlier.has(other)) other = step(other);
              return other !== null && earlier.has(other);
            });
          },
          first.css === ':scope' && searched.scope instanceof Element ? [searched.scope] : byCompound(first, searched),
        ),
      ),
  );
}

/**
 * @param {string} xpath
 * @param {Scope} scope
 */
function byXpath(xpath, scope) {
  const relative = scope instanceof Element && xpath.startsWith('/') ? `.${xpath}` : xpath;
  const result = document.evaluate(relative, scope, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  return Array.from({ length: result.snapshotLength }, (_, index) => {
    const node = result.snapshotItem(index);
    if (node instanceof Attr) return node.ownerElement;
    return node instanceof Element ? node : (node?.parentElement ?? null);
  });
}

/**
 * @param {WantedText} part
 * @param {Searched} searched
 */
function byLabel(part, searched) {
  const matches = searched
    .select('label')
    .flatMap(label => {
      // A library may point a label at its own box, which HTML does not count as a control.
      const control =
        label instanceof HTMLLabelElement ? (label.control ?? rootOf(label).getElementById(label.htmlFor)) : null;
      return control ? graded([control], () => matchQuality(labelText(label, control), part)) : [];
    })
    .concat(
      graded(searched.select('[aria-labelledby]'), element => matchQuality(referencedName(element), part)),
      graded(searched.select('[aria-label]'), element => matchQuality(element.getAttribute('aria-label') ?? '', part)),
      graded(searched.select('fieldset'), element => matchQuality(nameOf(element), part)),
    );
  // A form or region may bear the same label as the control in it.
  const controls = matches.filter(match => isWidgetRole(roleOf(match.element)));
  if (!controls.some(match => isVisible(match.element))) return matches;
  // The parts of a date, or the buttons of a group, often have its label at the end of their own.
  const best = controls.reduce((least, match) => Math.min(least, match.quality), Infinity);
  const groups = matches.filter(({ element, quality }) => quality < best && /group$/.test(roleOf(element)));
  return [...groups, ...controls];
}

/**
 * @param {Extract<Part, {kind: 'role'}>} part
 * @param {Searched} searched
 */
function byRole({ role, name, exact, flags, states }, searched) {
  return graded(searched.withRole(role), element => {
    if (states.some(([state, value]) => stateOf(element, state) !== value)) return -1;
    const quality =
      name === null
        ? 0
        : matchQuality(nameOf(element) || (name && isWidgetRole(role) ? titleOf(element) : ''), {
            text: name,
            exact: exact || name === '',
            flags,
          });
    return quality < 0 ? -1 : quality + (writtenRoleOf(element) === role ? 0 : IMPLICIT_ROLE_RANK);
  });
}

/**
 * Whether `{tag}` takes in an element.
 * @param {string} tag
 * @param {Element} element
 */
export function hasTag(tag, element) {
  if (!tag || element.localName.toLowerCase() === tag) return true;
  return ROLES_OF_TAG.get(tag)?.includes(roleOf(element)) ?? false;
}

/**
 * @param {Extract<Part, {kind: 'tag'}>} part
 * @param {Searched} searched
 */
function byTag(part, searched) {
  const tagged = searched.elements.filter(element => hasTag(part.tag, element));
  if (!part.text) return exactly(tagged);
  const qualities = searched.findText(part.text, element => hasTag(part.tag, element));
  for (const control of tagged.filter(element => isWidgetRole(roleOf(element)))) {
    for (const text of [nameOf(control), unpunctuated(nameOf(control)), placeholderOf(control)]) {
      const quality = matchQuality(text, part);
      if (quality >= 0 && quality < (qualities.get(control) ?? Infinity)) qualities.set(control, quality);
    }
  }
  return innermost(qualities, part.exact ? 0 : QUALITY.partial + QUALITY.inWord);
}
