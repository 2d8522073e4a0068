// Writes a readable locator, such as `{button:2}Delete`, for every control of a page. Running each one would take
// time quadratic in the page, so the matches of all are indexed at once, by the rules of `byTag` in engines.js.
import { controlItem } from './controls.js';
import { textStart } from '../visible/text.js';
import { hasTag, innermost } from '../select/engines.js';
import { isInteractive } from './interactive.js';
import { nameOf, placeholderOf } from '../aria/names.js';
import { HIDDEN_RANK, inDocumentOrder, rankOf, runQuery } from '../select/query.js';
import { isWidgetRole, roleOf } from '../aria/roles.js';
import { collapse, shorten } from '../dom/strings.js';
import { findText, indexText } from '../select/text_index.js';
import { contains } from '../dom/tree.js';
import { isVisible, standInsOf } from '../visible/visibility.js';

const LOCATOR_TEXT_LENGTH = 120;

/**
 * @typedef {Map<Element, {place: number, rank: number}>} Ranking A locator's matches, in the order that `:N` counts.
 * @typedef {{named: Map<string, Element[]>, worded: Map<string, Element[]>, all: Element[], rankings: Map<string, Ranking>}} TagIndex
 */

/**
 * The frame's visible controls in document order, and how many there are.
 * @param {import('../select/engines.js').Searched} page
 * @param {number} most
 */
export function listLocators(page, most) {
  const controls = page.elements.filter(
    element => isInteractive(element) && (isVisible(element) || standInsOf(element).length),
  );
  const locators = new Locators(page);
  const elements = controls.slice(0, most).map(element => {
    const { node, tag, type, role, name, value, states } = controlItem(
      element,
      isWidgetRole(roleOf(element)) ? roleOf(element) : 'clickable',
      false,
    );
    const shown = name || (role === 'clickable' ? shorten(textStart(element), LOCATOR_TEXT_LENGTH) : '');
    return {
      element: {
        node,
        tag,
        type: type ?? '',
        role,
        name: shown,
        visible: true,
        context: '',
        selector: locators.of(element) ?? undefined,
      },
      value: value ?? null,
      states,
    };
  });
  return { elements, total: controls.length };
}

class Locators {
  /** @param {import('../select/engines.js').Searched} page */
  constructor(page) {
    this.page = page;
    /** @type {Map<string, TagIndex>} */
    this.byTag = new Map();
    /** The text of each element that has little. @type {Map<Element, string>} */
    this.texts = new Map();
    /** @type {Map<string, Element[]>} */
    this.selected = new Map();
    const { text, pieces } = indexText(document.documentElement);
    for (const piece of pieces) {
      /** @type {import('../select/text_index.js').Span | null} */
      let span = piece.span;
      // Each letter may have a soft break after it.
      for (
        ;
        span && span.end - span.start <= 2 * LOCATOR_TEXT_LENGTH + 4 && !this.texts.has(span.element);
        span = span.host ?? span.parent
      ) {
        if (!span.host) this.texts.set(span.element, text.slice(span.start, span.end));
      }
    }
  }

  /** @param {Element} element */
  of(element) {
    const own = /^[a-z\d-]+$/i.test(element.localName) ? element.localName.toLowerCase() : '';
    const tag = ['button', 'a', 'input', 'select'].find(known => hasTag(known, element)) ?? own;
    const isWidget = isWidgetRole(roleOf(element));
    const texts = (isWidget ? [nameOf(element), placeholderOf(element)] : [this.texts.get(element) ?? ''])
      .map(collapse)
      .filter(
        text => text && text.length <= LOCATOR_TEXT_LENGTH && text === collapse(text) && !/[\p{Cc}\p{Cs}]/u.test(text),
      );
    // That form has no quotes to put `>>` in.
    for (const text of texts.filter(text => !text.includes('>>'))) {
      const locator = this.tagged(element, tag, text);
      if (locator) return locator;
    }
    return (
      (isWidget && texts.length ? this.byRole(element, texts[0]) : null) ??
      this.byAttribute(element) ??
      this.tagged(element, tag, '')
    );
  }

  /**
   * @param {Element} element
   * @param {string} tag
   * @param {string} text
   */
  tagged(element, tag, text) {
    const ranking = this.ranking(tag, text);
    const found = ranking.get(element);
    if (!found) return null;
    const [, runnerUp] = ranking.values();
    // With a rank above 0, a match in another frame could win.
    const isAlone = text && found.place === 1 && found.rank === 0 && (!runnerUp || runnerUp.rank >= HIDDEN_RANK);
    return `{${tag}${isAlone ? '' : `:${found.place}`}}${text}`;
  }

  /**
   * @param {Element} element
   * @param {string} name
   */
  byRole(element, name) {
    const role = roleOf(element);
    const written = `role=${role}[name=${JSON.stringify(name)}]`;
    const matches = this.selectedBy(written, () =>
      runQuery(
        { parts: [{ kind: 'role', role, name, exact: true, states: [] }], starts: [0], strict: false },
        this.page,
      ).matches.map(match => match.element),
    );
    return matches.includes(element) ? `${written} >> nth=${matches.indexOf(element)}` : null;
  }

  /** @param {Element} element */
  byAttribute(element) {
    for (const attribute of ['data-testid', 'id', 'name', 'href']) {
      const value = element.getAttribute(attribute);
      if (!value || !/^[^\p{C}\\"]{1,100}$/u.test(value)) continue;
      const css =
        attribute === 'id' && /^[a-z_][\w-]*$/i.test(value)
          ? `#${value}`
          : `${CSS.escape(element.localName)}[${attribute}="${value}"]`;
      const matches = this.selectedBy(css, () => this.page.select(css));
      if (matches.length === 1 && matches[0] === element)
        return rankOf({ element, quality: 0 }) ? `${css} >> nth=0` : css;
    }
    return null;
  }

  /**
   * @param {string} selector
   * @param {() => Element[]} select
   */
  selectedBy(selector, select) {
    const matches = this.selected.get(selector) ?? select();
    this.selected.set(selector, matches);
    return matches;
  }

  /**
   * @param {string} tag
   * @param {string} text
   */
  ranking(tag, text) {
    const index = this.byTag.get(tag) ?? this.indexTag(tag);
    let ranking = index.rankings.get(text);
    if (!ranking) {
      const matches = text ? this.exactMatches(index, text) : index.all.map(element => ({ element, quality: 0 }));
      const ranked = inDocumentOrder(matches, this.page)
        .map(match => ({ element: match.element, rank: rankOf(match) }))
        .sort((a, b) => a.rank - b.rank);
      ranking = new Map(ranked.map(({ element, rank }, place) => [element, { place: place + 1, rank }]));
      index.rankings.set(text, ranking);
    }
    return ranking;
  }

  /**
   * @param {TagIndex} index
   * @param {string} text
   */
  exactMatches({ named, worded }, text) {
    const qualities = new Map(named.get(text)?.map(element => [element, 0]));
    const alike = worded.get(text.replace(/\s/g, '')) ?? [];
    alike.forEach((element, place) => {
      // Text belongs to the innermost element around it.
      if (qualities.has(element) || (alike[place + 1] && contains(element, alike[place + 1]))) return;
      const own = this.texts.get(element) ?? '';
      const span = { element, parent: null, start: 0, end: own.length, host: null };
      if (
        own.trim() === text ||
        findText({ text: own, pieces: [{ start: 0, span, isGenerated: false }] }, text, () => true).get(element) === 0
      )
        qualities.set(element, 0);
    });
    return innermost(qualities, 0);
  }

  /** @param {string} tag */
  indexTag(tag) {
    /** @type {TagIndex} */
    const index = {
      named: new Map(),
      worded: new Map(),
      all: this.page.elements.filter(element => hasTag(tag, element)),
      rankings: new Map(),
    };
    /** @type {(map: Map<string, Element[]>, key: string, element: Element) => unknown} */
    const add = (map, key, element) => key && (map.get(key)?.push(element) ?? map.set(key, [element]));
    for (const element of index.all) {
      add(index.worded, this.texts.get(element)?.replace(/\s/g, '') ?? '', element);
      if (isWidgetRole(roleOf(element)))
        for (const text of [nameOf(element), placeholderOf(element)]) add(index.named, collapse(text), element);
    }
    this.byTag.set(tag, index);
    return index;
  }
}
