// Turns what can be seen of a document into lines of text and controls, in reading order.
import { DRESSED, faceOf } from '../aria/faces.js';
import { isCell } from '../aria/grids.js';
import { nameOf } from '../aria/names.js';
import { isWidgetRole, roleOf, stateOf } from '../aria/roles.js';
import { titleOf } from '../aria/titles.js';
import { numberOf } from '../dom/nodes.js';
import { childFrames } from '../dom/owners.js';
import { canScroll } from '../dom/scrolling.js';
import { absoluteUrl, collapse, shorten } from '../dom/strings.js';
import { gapBefore, spanOf } from '../dom/tables.js';
import { descendantsOf, focusedElement, renderedParentOf, shadowOf } from '../dom/tree.js';
import { hoverRuleFor } from '../visible/hover.js';
import { elementsInView } from '../visible/near.js';
import { isBlock } from '../visible/prose.js';
import { enter, isCode, isInSight, isSeen, overlap, showsIn, sightAround, viewportArea } from '../visible/sight.js';
import { textStart } from '../visible/text.js';
import { boxesOf, isLaidOut, standInsOf } from '../visible/visibility.js';
import { isReplaced } from '../visible/walk.js';
import { digestOf } from './canvas.js';
import { bareLinkItem, controlItem, iconIn, ignoresPointer, isCovered } from './controls.js';
import { seenText } from './flatten.js';
import { isClickable, isTrim } from './interactive.js';
import { Lines } from './lines.js';
import { isListenedTo } from './listened.js';

/**
 * @typedef {import('../visible/sight.js').Sight} Sight
 * @typedef {import('../visible/sight.js').Area} Area
 * @typedef {import('../visible/walk.js').Visit<'seen'>} Visit
 * @typedef {import('./lines.js').Place} Place
 */

const MAX_ITEM_LENGTH = 400;
const MAX_ROW_LENGTH = 3000;
const SMALLEST_PICTURE = 100 * 100;
const MAX_HOVER_CONTROLS = 10;
const CONTROLS_INSIDE =
  'a[href], button, input, select, textarea, [contenteditable=true], [role=button], [role=link], [role=option], [role=treeitem], [role=checkbox], [role=textbox], [role=tab], [role=menuitem], [role=slider], [role=switch], [role=radio]';
const LEAST_DAYS = 28;

export class Outliner extends Lines {
  /**
   * @param {Element} top
   * @param {Area | null} view
   * @param {Detail} detail
   */
  constructor(top, view, detail) {
    super(view !== null);
    this.top = top;
    this.view = view;
    this.detail = detail;
    this.frames = new Map(childFrames().map(({ frame, owner }) => [owner, frame]));
    /** The elements worth entering, when that is not all. @type {Set<Element> | null} */
    this.wanted = null;
    /** The blocks far from the view. @type {Set<Element>} */
    this.far = new Set();
    /** @type {Place} */
    this.place = { inDialog: false, oneLine: false, named: false, isActedOn: false, row: null };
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
    const { inView, far } = elementsInView(top, view);
    this.far = far;
    for (const element of inView) {
      for (
        let outer = /** @type {Element | null} */ (element);
        outer && !wanted.has(outer);
        outer = renderedParentOf(outer)
      )
        wanted.add(outer);
    }
  }

  /**
   * @param {Element} element
   * @param {string} role
   * @param {Place} place
   * @param {Sight | null} sight Null for one that shows on hover.
   * @param {Element} shown What stands for it on the screen.
   * @param {string} [title]
   */
  addControl(element, role, place, sight, shown = element, title) {
    if (this.listed.has(element)) return null;
    this.listed.add(element);
    const item =
      (role === 'link' && sight?.display === 'inline' ? bareLinkItem(element) : null) ??
      controlItem(element, role, this.detail === 'unabridged', title);
    const placed = this.detail === 'places' || this.detail === 'forms';
    const box =
      sight && (placed || showsIn(sight.box, viewportArea()) || !showsIn(sight.box, sight.clip))
        ? firstLineOf(shown)
        : null;
    if (!sight) item.states.push('hover');
    else if (
      box &&
      !sight.isFallback &&
      !item.states.includes('disabled') &&
      isCovered(shown, box, overlap(viewportArea(), this.view ? sight.clip : viewportArea()))
    )
      item.states.push(ignoresPointer(shown) ? 'unclickable' : 'covered');
    if (sight?.isStruck) item.states.push('struck');
    if (placed && box) {
      item.box = [box.left, box.top, box.right, box.bottom];
      if (!isReplaced(shown)) item.shown = collapse(seenText(shown));
      if (role === 'link') item.url = absoluteUrl(element.getAttribute('href') ?? '');
    }
    this.add(item, place, shown);
    this.controls.set(item, element);
    return item;
  }

  /** @param {Element} element */
  skips(element) {
    const isOutOfSight = this.far.has(element) && !this.wanted?.has(element);
    if (isOutOfSight) this.endBlock(this.place);
    return isOutOfSight;
  }

  /** @param {Visit} visit */
  element(visit) {
    const { element, sight } = visit;
    const { place } = this;
    const { display } = sight;
    const breaksLine = element.localName === 'br' || isBlock(display);
    if (element.localName === 'br' && sight.inPre && !place.oneLine) this.addCode('\n', element, place);
    if (breaksLine) this.endBlock(place);
    const apart = display.startsWith('inline-') ? ' ' : '';
    if (apart && !sight.inPre) this.addText(apart, element, place);
    // A block far from the view has nothing in it, but an inline may have text there.
    if (
      this.wanted &&
      !sight.editor &&
      !this.wanted.has(element) &&
      sight.box.width + sight.box.height > 0 &&
      !showsIn(sight.box, sight.clip)
    )
      return false;

    const role = roleOf(element);
    const inner = (this.place = { ...place });
    inner.isActedOn ||= isListenedTo(element);
    const firstLine = this.lines.length;
    const shown =
      isInSight(sight) ||
      (sight.visible && isWidgetRole(role) && boxesOf(element).some(box => showsIn(box, sight.clip)));
    if (!shown && element.matches(DRESSED)) this.addDressed(element);
    const goesOn = shown ? this.announce(element, role, sight, inner) : true;
    visit.wantsText = !inner.named;
    const leave = () => {
      this.place = place;
      if (apart && !sight.inPre) this.addText(apart, element, place);
      if (breaksLine || inner.oneLine !== place.oneLine || inner.inDialog !== place.inDialog) this.endBlock(place);
      if (
        this.lines.length === firstLine &&
        (inner.oneLine !== place.oneLine || role === 'listitem' || role === 'alert')
      )
        this.mark = '';
    };
    if (!goesOn) leave();
    return goesOn && leave;
  }

  /**
   * @param {string} text
   * @param {Visit} visit
   */
  text(text, { element, sight }) {
    const isPlain = !sight.editor && !sight.inPre && !/[\n\t]|^ {2}/.test(text);
    if (!isPlain && isCode(sight) && (!this.place.oneLine || (this.place.row && !/\n./.test(text))))
      return this.addCode(this.place.oneLine ? text.replace(/\n+$/, '') : text, element, this.place);
    if (isPlain || sight.style.whiteSpaceCollapse === 'collapse')
      return this.addText(text, element, this.place, sight.isStruck);
    text.split('\n').forEach((line, index) => {
      if (index > 0) this.endBlock(this.place);
      this.addText(line, element, this.place, sight.isStruck);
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
    if (sight.editor?.root === element) {
      this.addControl(sight.editor.input, 'textbox', place, sight, element);
      Object.assign(place, { named: false, oneLine: false });
      this.endBlock(place);
      return true;
    }
    if (
      sight.editor &&
      (sight.editor.content === element || sight.editor.input === element || element.contains(sight.editor.content))
    )
      return true;
    if (role === 'combobox' && element.querySelector('input[role=combobox]')) return true;
    if (isWidgetRole(role)) {
      const item = this.addControl(element, role, place, sight);
      // A list, or a combobox that is not a field, shows its choice as its content.
      const tellsMore =
        role === 'listbox' ||
        (['combobox', 'textbox'].includes(role) && item?.value === undefined && !item?.states.includes('filled')) ||
        item?.name.endsWith('…') ||
        (item !== null && item.value === undefined && showsMoreThan(item.name, element));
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
    else if (place.oneLine && place.row && isCell(element)) this.announceCell(element, place.row, place);
    else if ((role === 'grid' || role === 'table') && this.addCalendar(element, place)) return false;
    else if (role === 'alert' && !this.line) this.mark = 'alert:';

    if (element.getAttribute('aria-busy') === 'true') this.add({ role: 'busy', name: '' }, place, element);
    const order = role === 'columnheader' ? element.getAttribute('aria-sort') : null;
    if (order && order !== 'none')
      this.add({ role: 'sorted', name: '', states: order === 'other' ? [] : [order] }, place, element);
    if (this.view && sight.clips && canScroll(element) && !element.matches('html, body'))
      this.addScroller(element, place);
    if (!place.named && !sight.isFallback && isClickable(element, sight.style)) {
      const goesOn = this.announceClickable(element, role, sight, place);
      if (element.localName !== 'canvas') return goesOn;
    }
    if (!place.named && sight.box.width * sight.box.height > SMALLEST_PICTURE && isPicture(element)) {
      const digest = element instanceof HTMLCanvasElement ? digestOf(element) : 0;
      const name = shorten(nameOf(element), 100);
      this.add({ role: element.localName, name, states: ['(a screenshot shows it)'], digest }, place, element);
      return true;
    }
    const datum = element.matches('svg [role=graphics-symbol]') ? element.getAttribute('aria-label') : null;
    if (datum) this.addText(` ${shorten(datum, 100)}; `, element, place);
    if (role === 'img' && element.closest('[aria-hidden=true]')) return !element.matches('svg');
    if (!place.named && (role === 'img' || role === 'progressbar' || role === 'meter')) {
      const value =
        element instanceof HTMLProgressElement || element instanceof HTMLMeterElement
          ? String(element.value)
          : element.getAttribute('aria-valuenow');
      const name = shorten(nameOf(element), 100);
      if (name || value) this.add({ role, name, value: value ?? undefined }, place, element);
      return false;
    }
    return true;
  }

  /**
   * False if its content adds nothing.
   * @param {Element} element
   * @param {string} role
   * @param {Sight} sight
   * @param {Place} place
   */
  announceClickable(element, role, sight, place) {
    const [isRow, holds] = [role === 'row', holdsControls(element)];
    // In a row, the refs of its words will do.
    if (
      place.row &&
      place.oneLine &&
      (isRow || isCell(element)) &&
      (holds || /^(grid)?cell$/.test(role) || (isRow && element.hasAttribute('role')))
    )
      return (place.isActedOn = true);
    const short =
      !isRow &&
      !holds &&
      element.textContent.length < 100 &&
      !element.querySelector('h1, h2, h3, h4, h5, h6, td, pre, canvas, :scope svg text, svg:scope text');
    const title = short
      ? titleOf(element)
      : isRow
        ? textStart(element.firstElementChild ?? element)
        : isCell(element)
          ? ''
          : nameOf(element);
    const isRegion = holds && sight.style.cursor !== 'pointer' && sight.box.height > innerHeight / 2;
    if (isRegion || (!title && !holds && (isCell(element) || isTrim(element, sight.style)))) return true;
    const item = this.addControl(element, 'clickable', place, sight, element, title);
    if (item && holds) this.wrappers.set(item, element);
    return !short || !item || showsMoreThan(item.name, element, true);
  }

  /**
   * @param {HTMLLabelElement} label
   * @param {HTMLElement} control
   * @param {Sight} sight
   * @param {Place} place
   */
  announceLabel(label, control, sight, place) {
    const standsIn = standInsOf(control).includes(label);
    const unseen = !isSeen(control) || control.getBoundingClientRect().width <= 2;
    if (standsIn && unseen) this.addControl(control, roleOf(control), place, sight, label);
    const isListed = standsIn || !unseen || faceOf(control) !== null;
    place.named ||=
      isListed &&
      (!control.matches('[aria-label], [aria-labelledby]') || !showsMoreThan(nameOf(control), label)) &&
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
      dialog,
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
    if (role === 'row') place.row = { cells: 0 };
    if (role === 'heading') this.mark = '#'.repeat(Math.min(Number(stateOf(element, 'level')) || 2, 6));
    else if (role === 'listitem') this.mark = this.markOfItem(element);
    const [parts, longest] =
      role === 'row'
        ? ['table, h1, h2, h3', MAX_ROW_LENGTH]
        : ['table, pre, ul, ol, h1, h2, h3, h4, h5, h6', MAX_ITEM_LENGTH];
    place.oneLine =
      role === 'heading' || (!element.querySelector(parts) && collapse(element.textContent ?? '').length < longest);
  }

  /**
   * @param {Element} cell
   * @param {{cells: number}} row
   * @param {Place} place
   */
  announceCell(cell, row, place) {
    const before =
      cell instanceof HTMLTableCellElement ? spanOf(cell.previousElementSibling) : Math.min(row.cells++, 1);
    for (let borders = before + gapBefore(cell); borders > 0; borders--)
      this.add({ name: '', role: 'cell' }, place, cell);
    const icon = iconIn(cell);
    if (icon) this.add({ role: 'icon', name: icon }, place, cell);
  }

  /**
   * The calendar that opens under a date being typed is of no use to whoever types it. False for any other table.
   * @param {Element} table
   * @param {Place} place
   */
  addCalendar(table, place) {
    const field = focusedElement();
    if (
      this.detail !== 'plain' ||
      table.contains(this.top) ||
      !(field instanceof HTMLInputElement && /\d/.test(field.value))
    )
      return false;
    const cells = [...table.querySelectorAll('td, [role=gridcell]')].map(cell => cell.textContent.trim());
    const days = cells.filter(text => /^([12]?\d|3[01])$/.test(text));
    if (new Set(days).size < LEAST_DAYS || days.length < cells.filter(Boolean).length) return false;
    const states = ['(a look with its ref as the selector shows the days)'];
    this.add(
      { node: numberOf(table), role: 'calendar', name: nameOf(table), tag: table.localName, states },
      place,
      table,
    );
    return true;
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
      owner,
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
      pane,
    );
    this.endBlock(place);
  }

  /**
   * Adds a control that cannot be seen, if something is drawn in its place.
   * @param {Element} control
   */
  addDressed(control) {
    const face = this.listed.has(control) ? null : faceOf(control);
    const around = face && sightAround(face, this.view);
    const sight = face && around && (enter(face, around) ?? around);
    if (face && sight && showsIn(face.getBoundingClientRect(), sight.clip))
      this.addControl(control, roleOf(control), this.place, sight, face);
  }

  /**
   * Controls that count although they are hidden: those that are drawn by something else, and those that a hover shows.
   * @param {Element} element
   * @param {Sight} outer
   */
  unseen(element, outer) {
    const { place } = this;
    if (!outer.visible) return;
    const fields = isLaidOut(element) ? [element, ...element.querySelectorAll('input, select, textarea')] : [];
    for (const field of fields.length <= 3 ? fields : []) if (isWidgetRole(roleOf(field))) this.addDressed(field);
    if (
      showsIn(outer.box, outer.clip) &&
      (isWidgetRole(roleOf(element)) || element.querySelector(CONTROLS_INSIDE)) &&
      hoverRuleFor(element)
    ) {
      const controls = [element, ...element.querySelectorAll(CONTROLS_INSIDE)].filter(
        inner => isWidgetRole(roleOf(inner)) && !inner.closest('[hidden]'),
      );
      for (const control of controls.slice(0, MAX_HOVER_CONTROLS))
        this.addControl(control, roleOf(control), place, null);
    }
  }
}

/**
 * Whether words can be seen on an element that are not in its name.
 * @param {string} name
 * @param {Element} element
 * @param {boolean} mayDiffer Its name may come from elsewhere even without an ARIA label.
 */
function showsMoreThan(name, element, mayDiffer = false) {
  if (!mayDiffer && !element.matches('[aria-label], [aria-labelledby], label')) return false;
  if (element.matches('input, select, textarea, [contenteditable]')) return false;
  const said = name.toLowerCase();
  const icons = [...element.querySelectorAll('[aria-hidden=true]:is(i, [class*=icon], [class*=symbol])')].map(icon =>
    icon.textContent.trim(),
  );
  const words = seenText(element).match(/[\p{L}\p{N}_]+/gu) ?? [];
  return words.some(word => !said.includes(word.toLowerCase()) && !icons.includes(word));
}

/** @param {Element} element A drawing with labels in it is a chart or a diagram, and no decoration. */
function isPicture(element) {
  return element.matches('canvas, video') || (element.localName === 'svg' && element.querySelector('text') !== null);
}

/** @param {Element} element */
function holdsControls(element) {
  if (!element.firstElementChild && !shadowOf(element)) return false;
  return descendantsOf(element).elements.some(inner => isWidgetRole(roleOf(inner)));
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
