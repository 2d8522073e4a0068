// Collects the lines of a look, and tidies them once all is known.
import { captionsOf } from '../aria/contexts.js';
import { editorOf } from '../dom/editors.js';
import { elementNumbered, numberOf } from '../dom/nodes.js';
import { collapse, shorten } from '../dom/strings.js';
import { renderedParentOf } from '../dom/tree.js';
import { isRestless } from '../settle/restless.js';
import { enter, isInSight, isSeen, sightAround, viewportArea } from '../visible/sight.js';

/**
 * @typedef {object} Place What the containers around a node mean for it.
 * @property {boolean} inDialog
 * @property {boolean} oneLine In a short row or a heading, blocks do not start new lines.
 * @property {boolean} named Its text is already some control's name.
 * @property {boolean} isActedOn Its text gets a ref, since a click on it does something.
 * @property {{cells: number} | null} row The row of a table that it is in.
 */

/** A longer name that this many controls share is a screen reader's hint, and its start will do. */
const HINT = { length: 32, repeats: 3, kept: 20 };
const REMEMBERED_VIEWS = 3;

/** The anchors of the lines of the latest looks at the viewport. @type {number[][]} */
const recentAnchors = [];

export class Lines {
  /** @param {boolean} isOfView Only then can a line leave without being removed. */
  constructor(isOfView) {
    this.isOfView = isOfView;
    /** @type {Line[]} */
    this.lines = [];
    /** @type {Line | null} */
    this.line = null;
    /** The mark for the next line. */
    this.mark = '';
    /** The text item that more text joins. @type {Item | null} */
    this.run = null;
    /** @type {Map<Item, Element>} */
    this.controls = new Map();
    /** @type {Map<Item, {owner: Element, isActedOn: boolean}>} */
    this.textOwners = new Map();
    /** @type {Set<Item>} */
    this.code = new Set();
    /** The clickable elements that have controls in them. @type {Map<Item, Element>} */
    this.wrappers = new Map();
    /** Where each item after the first of those comes from. @type {Map<Item, Element>} */
    this.elements = new Map();
  }

  /**
   * @param {Item} item
   * @param {Place} place
   * @param {Element} element
   */
  add(item, place, element) {
    if (!this.line) {
      const anchor = this.isOfView ? numberOf(element) : 0;
      this.lines.push(
        (this.line = { mark: this.mark, inDialog: place.inDialog, anchor, isRestless: false, items: [] }),
      );
      this.mark = '';
    }
    this.line.items.push(item);
    if (this.isOfView && isRestless(element)) this.line.isRestless = true;
    if (this.wrappers.size) this.elements.set(item, element);
    this.run = null;
  }

  /** @param {Place} place */
  endBlock(place) {
    this.run = null;
    if (!place.oneLine) this.line = null;
  }

  /**
   * @param {string} text
   * @param {Element} owner
   * @param {Place} place
   */
  addText(text, owner, place, isStruck = false) {
    const isBlank = !/\S/.test(text);
    if (this.run && (isBlank || Boolean(this.run.states) === isStruck)) {
      this.run.name += text;
    } else if (!isBlank) {
      const item = isStruck ? { name: text, states: ['struck'] } : { name: text };
      this.add(item, place, owner);
      this.run = item;
      if (place.oneLine) this.textOwners.set(item, { owner, isActedOn: place.isActedOn });
    }
  }

  /**
   * Keeps the spaces and the blank lines.
   * @param {string} text
   * @param {Element} owner
   * @param {Place} place
   */
  addCode(text, owner, place) {
    text.split('\n').forEach((piece, index) => {
      if (index > 0 && !this.line) this.add({ name: '' }, place, owner);
      if (index > 0) this.endBlock(place);
      if (!piece) return;
      const item = this.run ?? { name: '' };
      if (!this.run) this.add(item, place, owner);
      item.name += piece;
      this.code.add((this.run = item));
    });
  }

  /** Takes out the clickable elements that are only a frame around controls, or around one field with its value. */
  dropWrappers() {
    /** @type {Map<Element, Item[]>} */
    const held = new Map([...this.wrappers.values()].map(wrapper => [wrapper, []]));
    for (const [item, element] of held.size ? this.elements : []) {
      for (let outer = /** @type {Element | null} */ (element); outer; outer = renderedParentOf(outer))
        if (item.role !== 'clickable' || outer !== element) held.get(outer)?.push(item);
    }
    const dropped = new Set();
    for (const [wrapper, element] of this.wrappers) {
      const inside = held.get(element) ?? [];
      const controls = inside.filter(
        item => this.controls.has(item) && item.role !== 'clickable' && !item.states?.includes('hover'),
      );
      const isField = controls.length === 1 && /^(combobox|slider|spinbutton)$/.test(controls[0].role ?? '');
      if (
        !controls.length ||
        (!wrapper.states?.includes('covered') && controls.every(item => item.states?.includes('covered'))) ||
        (!isField && inside.some(item => !item.role))
      )
        continue;
      if (controls.length === 1) controls[0].name ||= wrapper.name;
      const icons =
        controls.length === 1 && !isField ? inside.filter(item => item.role === 'clickable' && !item.name) : [];
      for (const item of [wrapper, ...icons]) {
        dropped.add(item);
        this.controls.delete(item);
      }
    }
    for (const line of dropped.size ? this.lines : []) line.items = line.items.filter(item => !dropped.has(item));
    this.lines = this.lines.filter((line, index, lines) => {
      if (!line.items.length && lines[index + 1]) lines[index + 1].mark ||= line.mark;
      return line.items.some(item => item.role !== 'cell');
    });
  }

  /** Tidies the text, gives refs to the text that one may act on, and contexts to look-alikes. */
  finish() {
    this.dropWrappers();
    for (const { mark, items } of this.lines) {
      const actedOn = mark.startsWith('#') || items.some(item => this.controls.has(item) && item.role !== 'link');
      for (const item of items.filter(item => !item.role)) {
        item.name = this.code.has(item) ? item.name.trimEnd() : collapse(item.name);
        const text = this.textOwners.get(item);
        if (text && (actedOn || text.isActedOn))
          Object.assign(item, { node: numberOf(text.owner), tag: text.owner.localName });
      }
    }
    for (const twins of Map.groupBy(
      this.controls,
      ([item]) => `${item.role} ${item.name || item.states?.find(state => state.startsWith('unnamed'))}`,
    ).values()) {
      // Links to one place need no telling apart.
      const targets = new Set(
        twins.map(
          ([item, element]) => (item.role === 'link' && element.getAttribute('href')?.replace(/^#$/, '')) || element,
        ),
      );
      // An editor's own lines follow it.
      if ((targets.size < 2 && twins[0][0].name) || editorOf(twins[0][1])) continue;
      captionsOf(twins.map(([, element]) => element)).forEach((caption, index) => (twins[index][0].context = caption));
      for (const [item, element] of twins.length >= HINT.repeats ? twins : []) {
        if (item.name.length > HINT.length && element.hasAttribute('aria-label'))
          item.name = shorten(item.name, HINT.kept);
      }
    }
    return this.lines;
  }

  /** The anchors of lines from the latest looks that are no longer in view, but still on the page. */
  outOfView() {
    if (!this.isOfView) return [];
    const now = new Set(this.lines.map(line => line.anchor));
    const gone = [...new Set(recentAnchors.flat())].filter(anchor => !now.has(anchor));
    recentAnchors.splice(0, recentAnchors.push([...now]) - REMEMBERED_VIEWS);
    return gone.filter(anchor => {
      const element = elementNumbered(anchor);
      return element && isSeen(element) && !isSeenInView(element);
    });
  }
}

/** @param {Element} element */
function isSeenInView(element) {
  const around = sightAround(element, viewportArea());
  const sight = around && enter(element, around);
  return sight !== null && isInSight(sight);
}
