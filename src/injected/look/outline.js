// Turns what can be seen of a document into lines of text and controls, in reading order.
import { captionsOf } from '../aria/contexts.js';
import { bareLinkItem, controlItem, isCovered } from './controls.js';
import { seenText } from './flatten.js';
import { childFrames } from '../select/frames.js';
import { hoverRuleFor } from '../visible/hover.js';
import { isClickable } from './interactive.js';
import { nameOf } from '../aria/names.js';
import { numberOf } from '../dom/nodes.js';
import { isBlock } from '../visible/prose.js';
import { isWidgetRole, roleOf, stateOf } from '../aria/roles.js';
import { canScroll, scrollerOf } from '../dom/scrolling.js';
import { isInSight, overlap, showsIn, viewportArea } from '../visible/sight.js';
import { absoluteUrl, collapse, shorten } from '../dom/strings.js';
import { gapBefore, spanOf } from '../dom/tables.js';
import { descendantsOf, renderedParentOf, shadowOf } from '../dom/tree.js';
import { boxesOf, isPainted, isRendered, standInsOf } from '../visible/visibility.js';
import { isReplaced, walk } from '../visible/walk.js';

/**
 * @typedef {import('../visible/sight.js').Sight} Sight
 * @typedef {import('../visible/sight.js').Area} Area
 * @typedef {import('../visible/walk.js').Visit<'seen'>} Visit
 *
 * @typedef {object} Place What the containers around a node mean for it.
 * @property {boolean} inDialog
 * @property {boolean} oneLine In a short row or a heading, blocks do not start new lines.
 * @property {boolean} named Its text is already some control's name.
 */

const MAX_ITEM_LENGTH = 400;
const MAX_ROW_LENGTH = 3000;
const SMALLEST_PICTURE = 100 * 100;
const MAX_HOVER_CONTROLS = 10;
const CONTROLS_INSIDE =
  'a[href], button, input, select, textarea, [role=button], [role=link], [role=option], [role=treeitem], [role=checkbox]';
const CELL_ROLES = new Set(['cell', 'gridcell', 'rowheader', 'columnheader']);

class Outliner {
  /**
   * @param {Area | null} view
   * @param {Detail} detail
   */
  constructor(view, detail) {
    this.view = view;
    this.detail = detail;
    this.frames = new Map(childFrames().map(({ frame, owner }) => [owner, frame]));
    /** The elements worth entering, when that is not all. @type {Set<Element> | null} */
    this.wanted = null;
    /** @type {Place} */
    this.place = { inDialog: false, oneLine: false, named: false };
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
    /** @type {Map<Item, Element>} */
    this.textOwners = new Map();
    /** @type {Set<Element>} */
    this.listed = new Set();
    /** @type {Map<Element, number>} */
    this.numbers = new Map();
  }

  /**
   * Marks the elements in view and their ancestors. A parent's box does not tell, since a child may be fixed.
   * @param {Element} top
   * @param {Area} view
   */
  keepTo(top, view) {
    const wanted = (this.wanted = new Set([top]));
    for (const element of descendantsOf(top).elements) {
      if (!showsIn(element.getBoundingClientRect(), view)) continue;
      for (
        let outer = /** @type {Element | null} */ (element);
        outer && !wanted.has(outer);
        outer = renderedParentOf(outer)
      )
        wanted.add(outer);
    }
  }

  /**
   * @param {Item} item
   * @param {Place} place
   */
  add(item, place) {
    if (!this.line) {
      this.lines.push((this.line = { mark: this.mark, inDialog: place.inDialog, items: [] }));
      this.mark = '';
    }
    this.line.items.push(item);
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
  addText(text, owner, place) {
    if (this.run) {
      this.run.name += text;
    } else if (/\S/.test(text)) {
      const item = { name: text };
      this.add(item, place);
      this.run = item;
      if (place.oneLine) this.textOwners.set(item, owner);
    }
  }

  /**
   * @param {Element} element
   * @param {string} role
   * @param {Place} place
   * @param {Sight | null} sight Null for one that shows on hover.
   * @param {Element} shown What stands for it on the screen.
   */
  addControl(element, role, place, sight, shown = element) {
    if (this.listed.has(element)) return null;
    this.listed.add(element);
    const item =
      (role === 'link' && sight?.display === 'inline' ? bareLinkItem(element) : null) ??
      controlItem(element, role, this.detail === 'unabridged');
    const placed = this.detail === 'places' || this.detail === 'forms';
    const box =
      sight && (placed || showsIn(sight.box, viewportArea()) || !showsIn(sight.box, sight.clip))
        ? firstLineOf(shown)
        : null;
    if (!sight) item.states.push('hover');
    else if (
      box &&
      !item.states.includes('disabled') &&
      isCovered(element, box, overlap(viewportArea(), this.view ? sight.clip : viewportArea()))
    )
      item.states.push('covered');
    if (placed && box) {
      item.box = [box.left, box.top, box.right, box.bottom];
      if (!isReplaced(shown)) item.shown = collapse(seenText(shown));
      if (role === 'link') item.url = absoluteUrl(element.getAttribute('href') ?? '');
    }
    this.add(item, place);
    this.controls.set(item, element);
    return item;
  }

  /** @param {Visit} visit */
  element(visit) {
    const { element, sight } = visit;
    const { place } = this;
    const { display } = sight;
    const breaksLine = element.localName === 'br' || isBlock(display);
    if (breaksLine) this.endBlock(place);
    const apart = display.startsWith('inline-') ? ' ' : '';
    if (apart) this.addText(apart, element, place);
    // A block far from the view has nothing in it, but an inline may have text there.
    if (
      this.wanted &&
      !this.wanted.has(element) &&
      sight.box.width + sight.box.height > 0 &&
      !showsIn(sight.box, sight.clip)
    )
      return false;

    const role = roleOf(element);
    const inner = (this.place = { inDialog: place.inDialog, oneLine: place.oneLine, named: place.named });
    const firstLine = this.lines.length;
    const shown =
      isInSight(sight) ||
      (sight.visible && isWidgetRole(role) && boxesOf(element).some(box => showsIn(box, sight.clip)));
    const goesOn = shown ? this.announce(element, role, sight, inner) : true;
    visit.wantsText = !inner.named;
    const leave = () => {
      this.place = place;
      if (apart) this.addText(apart, element, place);
      if (breaksLine || inner.oneLine !== place.oneLine || inner.inDialog !== place.inDialog) this.endBlock(place);
      if (this.lines.length === firstLine && (inner.oneLine !== place.oneLine || role === 'listitem')) this.mark = '';
    };
    if (!goesOn) leave();
    return goesOn && leave;
  }

  /**
   * @param {string} text
   * @param {Visit} visit
   */
  text(text, { element, sight }) {
    if (!text.includes('\n') || sight.style.whiteSpaceCollapse === 'collapse')
      return this.addText(text, element, this.place);
    text.split('\n').forEach((line, index) => {
      if (index > 0) this.endBlock(this.place);
      this.addText(line, element, this.place);
    });
  }

  /**
   * Adds what an element in sight is itself, and prepares the place inside it. False if its content adds nothing.
   * @param {Element} element
   * @param {string} role
   * @param {Sight} sight
   * @param {Place} place
   */
  announce(element, role, sight, place) {
    if (isWidgetRole(role)) {
      const item = this.addControl(element, role, place, sight);
      // A list, or a combobox that is not a field, shows its choice as its content.
      const tellsMore =
        role === 'listbox' ||
        (['combobox', 'textbox'].includes(role) && item?.value === undefined && !item?.states.includes('filled')) ||
        item?.name.endsWith('…');
      place.named ||= !tellsMore;
      if (item && tellsMore && item.name.endsWith('…')) item.name = shorten(item.name, 30);
      return tellsMore || holdsControls(element);
    }
    const frame = this.frames.get(element);
    if (frame) return this.addFrame(element, frame, sight, place);
    if (element instanceof HTMLLabelElement && element.control)
      this.announceLabel(element, element.control, sight, place);
    else if (role === 'dialog' || role === 'alertdialog') this.announceDialog(element, place);
    else if (role === 'heading' || role === 'listitem' || role === 'row') this.announceLine(element, role, place);
    else if (place.oneLine && CELL_ROLES.has(role)) this.announceCell(element, place);
    else if (role === 'alert' && !this.line) this.mark = 'alert:';

    if (this.view && sight.clips && canScroll(element) && !element.matches('html, body'))
      this.addScroller(element, place);
    if (!place.named && isClickable(element, sight.style)) {
      const item = this.addControl(element, 'clickable', place, sight);
      const short =
        !holdsControls(element) &&
        (element.textContent ?? '').length < 100 &&
        !element.querySelector('h1, h2, h3, h4, h5, h6, td');
      if (item && short)
        item.name ||= collapse(seenText(element)) || nameOf(element.querySelector('img[alt], [aria-label]') ?? element);
      return !short;
    }
    if (!place.named && sight.box.width * sight.box.height > SMALLEST_PICTURE && element.matches('canvas, video')) {
      this.add(
        { role: element.localName, name: shorten(nameOf(element), 100), states: ['(a screenshot shows it)'] },
        place,
      );
    }
    if (!place.named && (role === 'img' || role === 'progressbar' || role === 'meter')) {
      const value =
        element instanceof HTMLProgressElement || element instanceof HTMLMeterElement
          ? String(element.value)
          : element.getAttribute('aria-valuenow');
      const name = shorten(nameOf(element), 100);
      if (name || value) this.add({ role, name, value: value ?? undefined }, place);
      return false;
    }
    return true;
  }

  /**
   * @param {HTMLLabelElement} label
   * @param {HTMLElement} control
   * @param {Sight} sight
   * @param {Place} place
   */
  announceLabel(label, control, sight, place) {
    const ownBox = control.getBoundingClientRect();
    const standsIn = standInsOf(control).includes(label);
    const unseen = !isPainted(control) || !showsIn(ownBox, sight.clip) || ownBox.width <= 2;
    if (standsIn && unseen) this.addControl(control, roleOf(control), place, sight, label);
    place.named ||=
      (standsIn || !unseen) &&
      !control.matches('[aria-label], [aria-labelledby]') &&
      isWidgetRole(roleOf(control)) &&
      (label.textContent ?? '').length - (label.contains(control) ? control.textContent.length : 0) < 150;
  }

  /**
   * @param {Element} dialog
   * @param {Place} place
   */
  announceDialog(dialog, place) {
    Object.assign(place, { inDialog: true, oneLine: false });
    this.endBlock(place);
    this.add(
      { node: numberOf(dialog), role: 'dialog', name: shorten(nameOf(dialog), 100), tag: dialog.localName },
      place,
    );
    this.endBlock(place);
  }

  /**
   * @param {Element} element
   * @param {string} role
   * @param {Place} place
   */
  announceLine(element, role, place) {
    if (place.oneLine) return;
    this.endBlock(place);
    if (role === 'heading') this.mark = '#'.repeat(Math.min(Number(stateOf(element, 'level')) || 2, 6));
    else if (role === 'listitem') this.mark = this.markOfItem(element);
    const [parts, longest] =
      role === 'row'
        ? ['table, h1, h2, h3', MAX_ROW_LENGTH]
        : ['table, ul, ol, h1, h2, h3, h4, h5, h6', MAX_ITEM_LENGTH];
    place.oneLine =
      role === 'heading' || (!element.querySelector(parts) && collapse(element.textContent ?? '').length < longest);
  }

  /**
   * @param {Element} cell
   * @param {Place} place
   */
  announceCell(cell, place) {
    for (let borders = spanOf(cell.previousElementSibling) + gapBefore(cell); borders > 0; borders--)
      this.add({ name: '', role: 'cell' }, place);
  }

  /** @param {Element} item */
  markOfItem(item) {
    const list = item.parentElement;
    if (!(list instanceof HTMLOListElement) || list.reversed || getComputedStyle(item).listStyleType !== 'decimal')
      return '-';
    if (!this.numbers.has(item))
      [...list.children].forEach((child, index) => this.numbers.set(child, list.start + index));
    return `${this.numbers.get(item)}.`;
  }

  /**
   * @param {Element} owner
   * @param {string} frame
   * @param {Sight} sight
   * @param {Place} place
   */
  addFrame(owner, frame, sight, place) {
    const { box } = sight;
    const seen = overlap(box, sight.clip);
    const states = isCovered(owner, box, viewportArea()) ? ['covered'] : [];
    // As fractions of the frame, the part that is in view.
    /** @type {Item['box']} */
    const part = [
      (seen.left - box.left) / box.width,
      (seen.top - box.top) / box.height,
      (seen.right - box.left) / box.width,
      (seen.bottom - box.top) / box.height,
    ];
    this.line = null;
    this.add(
      {
        node: numberOf(owner),
        role: 'frame',
        name: shorten(nameOf(owner), 100),
        tag: owner.localName,
        frame,
        states,
        box: part,
      },
      place,
    );
    this.line = null;
    return false;
  }

  /**
   * @param {Element} pane
   * @param {Place} place
   */
  addScroller(pane, place) {
    const more = [
      pane.scrollTop > 1 && 'above',
      pane.scrollTop + pane.clientHeight < pane.scrollHeight - 1 && 'below',
      pane.scrollLeft + pane.clientWidth < pane.scrollWidth - 1 && 'to the right',
    ].filter(Boolean);
    if (!more.length || place.oneLine) return;
    this.add(
      {
        node: numberOf(pane),
        role: 'pane',
        name: '',
        tag: pane.localName,
        states: [`scrolls, more ${more.join(' and ')}`],
      },
      place,
    );
    this.endBlock(place);
  }

  /**
   * Controls that count although they are hidden: a transparent one over its own picture, and those that a hover shows.
   * @param {Element} element
   * @param {Sight} outer
   */
  unseen(element, outer) {
    const { place } = this;
    if (!outer.visible || !showsIn(outer.box, outer.clip)) return;
    const box = element.getBoundingClientRect();
    const overlaid = element.matches('select, input:is([type=checkbox], [type=radio], [type=file], [type=range])');
    if (overlaid && showsIn(box, outer.clip) && isRendered(element)) {
      this.addControl(element, roleOf(element), place, outer);
    } else if ((isWidgetRole(roleOf(element)) || element.querySelector(CONTROLS_INSIDE)) && hoverRuleFor(element)) {
      const controls = [element, ...element.querySelectorAll(CONTROLS_INSIDE)].filter(
        inner => isWidgetRole(roleOf(inner)) && !inner.closest('[hidden]'),
      );
      for (const control of controls.slice(0, MAX_HOVER_CONTROLS))
        this.addControl(control, roleOf(control), place, null);
    }
  }

  /** Tidies the text, gives refs to the text that one may act on, and contexts to look-alikes. */
  finish() {
    for (const { mark, items } of this.lines) {
      const actedOn = mark.startsWith('#') || items.some(item => this.controls.has(item) && item.role !== 'link');
      for (const item of items.filter(item => !item.role)) {
        item.name = collapse(item.name);
        const owner = actedOn && this.textOwners.get(item);
        if (owner) Object.assign(item, { node: numberOf(owner), tag: owner.localName });
      }
    }
    /** @type {Map<string, [Item, Element][]>} */
    const byName = new Map();
    for (const [item, element] of this.controls) {
      const key = `${item.role} ${item.name}`;
      if (!byName.get(key)?.push([item, element])) byName.set(key, [[item, element]]);
    }
    for (const twins of byName.values()) {
      // Links to one place need no telling apart.
      const targets = new Set(
        twins.map(
          ([item, element]) => (item.role === 'link' && element.getAttribute('href')?.replace(/^#$/, '')) || element,
        ),
      );
      if (targets.size < 2 && twins[0][0].name) continue;
      captionsOf(twins.map(([, element]) => element)).forEach((caption, index) => (twins[index][0].context = caption));
    }
    return this.lines;
  }
}

/** @param {Element} element */
function holdsControls(element) {
  return Boolean(
    (element.firstElementChild && element.querySelector(CONTROLS_INSIDE)) ||
    shadowOf(element)?.querySelector(CONTROLS_INSIDE),
  );
}

/**
 * The box of an element, or of its first line if it wraps: there its centre is on it.
 * @param {Element} element
 */
function firstLineOf(element) {
  const boxes = boxesOf(element);
  const line = boxes.filter(box => box.top < (boxes[0].top + boxes[0].bottom) / 2);
  const [left, top] = [Math.min(...line.map(box => box.left)), Math.min(...line.map(box => box.top))];
  return line.length
    ? new DOMRect(
        left,
        top,
        Math.max(...line.map(box => box.right)) - left,
        Math.max(...line.map(box => box.bottom)) - top,
      )
    : null;
}

/**
 * @param {Element} top
 * @param {ReadOutline} request
 * @returns {Outline}
 */
export function outline(top, { part, detail }) {
  const view = part && {
    left: part[0] * innerWidth,
    top: part[1] * innerHeight,
    right: part[2] * innerWidth,
    bottom: part[3] * innerHeight,
  };
  const outliner = new Outliner(view, detail);
  if (view) outliner.keepTo(top, view);
  walk(top, 'seen', outliner, view);
  const {
    scrollLeft: x,
    scrollTop: y,
    scrollWidth,
    scrollHeight,
    clientWidth,
    clientHeight,
  } = scrollerOf(document.documentElement);
  const scroll = {
    x,
    y,
    maxX: scrollWidth - clientWidth,
    maxY: scrollHeight - clientHeight,
    width: innerWidth,
    height: innerHeight,
  };
  return { lines: outliner.finish(), title: document.title, scroll, origin: { x: scrollX, y: scrollY } };
}
