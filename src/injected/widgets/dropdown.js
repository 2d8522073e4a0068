// Chooses in a field that opens a list: it opens it, finds each option, clicks it, and reads what the field then shows.
import { noSuchOption } from '../act/choices.js';
import { faceOf } from '../aria/faces.js';
import { collapse, shorten } from '../dom/strings.js';
import { closest, contains, descendantsOf, focusedElement } from '../dom/tree.js';
import { isSeen } from '../visible/sight.js';
import { letsPointerPass } from '../visible/visibility.js';
import { pick, REACTION_MS, scan } from './list.js';
import { choose, hasTick, isChosen, rowOf } from './options.js';
import { Popup } from './popup.js';
import { click, drawn, press, Refusal, send, until } from './routine.js';
import { Shown } from './shown.js';

/** @typedef {import('./options.js').Choice} Choice */
/**
 * @template T
 * @typedef {import('./routine.js').Routine<T>} Routine
 */

const OPENING_MS = 1000;
/** A field that can be typed in may show nothing until it is. */
const OPENING_FOR_TEXT_MS = 200;
const SEARCH_MS = 3000;
const LEAST_TARGET_PX = 4;
const MOST_VALUES = 100;

class Dropdown extends Popup {
  /** What has been typed to find an option, and where. @type {{input: HTMLInputElement, before: string} | null} */
  search = null;
  /** @type {Set<string>} */
  seen = new Set();

  focusedBefore = focusedElement();

  /** What has the focus, unless that is still another field, which must get none of the keys. */
  focused() {
    const focused = focusedElement();
    const isOwn = focused !== this.focusedBefore || [this.box, ...this.layers()].some(part => contains(part, focused));
    return isOwn ? focused : null;
  }

  isOpen() {
    return (
      !this.bearers().some(bearer => bearer.getAttribute('aria-expanded') === 'false' && !this.isExpanded()) &&
      this.choices().length > 0
    );
  }

  /** The field's own input, or else one that its popup has focused. */
  searchInput() {
    const inputs = [this.trigger, this.focused(), ...descendantsOf(this.box).elements];
    const input = inputs.find(
      input =>
        input instanceof HTMLInputElement &&
        /^(text|search)$/.test(input.type) &&
        input.matches(':read-write') &&
        input.inputMode !== 'none',
    );
    return /** @type {HTMLInputElement | undefined} */ (input);
  }

  /** @returns {Routine<void>} */
  async *open() {
    if (this.isOpen()) return;
    const { trigger } = this;
    const { width, right } = trigger.getBoundingClientRect();
    const takesPointer = width > LEAST_TARGET_PX && right > 0 && !letsPointerPass(trigger);
    if (!this.isExpanded()) yield* click(takesPointer ? trigger : (faceOf(trigger) ?? this.box), 'opening');
    const opens = () => this.choices().length > 0;
    if (await until(() => opens() || this.searchInput(), OPENING_MS)) {
      await until(opens, OPENING_FOR_TEXT_MS);
      if (opens() || this.isExpanded() || !trigger.matches('[role=combobox]')) return;
    }
    if (!this.isExpanded()) yield* press(this.focused() ? null : trigger, 'ArrowDown');
    await until(opens, this.searchInput() ? OPENING_FOR_TEXT_MS : this.isExpanded() ? SEARCH_MS : OPENING_MS);
  }

  /**
   * @param {HTMLInputElement} input
   * @param {string} text
   */
  async *type(input, text) {
    this.search ??= { input, before: input.value };
    input.select();
    // In an empty field, Backspace would take away a chosen value.
    if (text) yield* send(input, { kind: 'keys', text });
    else if (input.value) yield* press(input, 'Backspace');
  }

  /**
   * @param {string} value
   * @returns {Routine<Choice | undefined>}
   */
  async *find(value) {
    yield* this.open();
    const [input, now] = [this.searchInput(), () => choose(this.choices(), value)];
    for (const { label } of this.choices()) this.seen.add(label);
    if (now()) return now();
    const listed = input?.value ? await scan(this, value, this.seen) : undefined;
    if (listed) return listed;
    if (input) {
      yield* this.type(input, collapse(value));
      await drawn();
      const typed = (await until(now, SEARCH_MS)) ?? (await scan(this, value, this.seen.size ? new Set() : this.seen));
      if (typed) return typed;
      // Emptying the input may empty the field.
      if (this.search?.before) return undefined;
      yield* this.type(input, '');
      await drawn();
    }
    return (await scan(this, value, this.seen)) ?? (input ? undefined : await until(now, REACTION_MS));
  }

  /**
   * @param {string} value
   * @returns {Routine<Choice>}
   */
  async *require(value) {
    const choice = yield* this.find(value);
    if (choice) return choice;
    const seen = [...this.seen].map(label => /** @type {[string]} */ ([label]));
    throw new Refusal(seen.length ? noSuchOption(value, seen) : `showed no options for ${JSON.stringify(value)}`);
  }

  /** Escape comes after a blur, because it may also close a dialog around the field. */
  async *close() {
    if (await until(() => !this.isOpen() && !this.isExpanded(), 0)) return;
    // A list that is closing by itself must not be sent Escape.
    if (!this.isExpanded() && (await until(() => !this.isOpen(), REACTION_MS / 2))) return;
    const focused = this.focused();
    if (focused instanceof HTMLInputElement) focused.blur();
    if (focused instanceof HTMLInputElement && (await until(() => !this.isOpen(), OPENING_FOR_TEXT_MS))) return;
    if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
    if (this.isExpanded() || this.hasRoles) yield* press(null, 'Escape');
    if ((await until(() => !this.isOpen(), REACTION_MS)) || !this.isExpanded() || this.trigger.matches('input')) return;
    // Some lists hear no key, and save their choice only when they close.
    yield* click(this.trigger, 'opening');
    await until(() => !this.isOpen(), REACTION_MS);
  }

  /**
   * A field may show only a count or a fixed title. Then its list must say what is chosen.
   * @param {string} label
   * @returns {Routine<boolean>}
   */
  async *isMarked(label) {
    if (!this.trigger.isConnected) return true;
    yield* this.open();
    const option = await scan(this, label, this.seen);
    return option !== undefined && isChosen(option.element);
  }

  /**
   * @param {string} value
   * @param {boolean} isOfSeveral
   * @returns {Routine<string[]>} What the option is called.
   */
  async *add(value, isOfSeveral) {
    // A second click would take a chosen option out of several.
    const before = new Shown(this);
    const isFixed = this.trigger.matches('input[readonly]') && before.typed.includes(collapse(value));
    if (before.has(collapse(value)) || isFixed) return [collapse(value)];
    const choice = yield* this.require(value);
    const { element, label, parts } = choice;
    const names = [...new Set([label, ...parts.slice(0, 1), ...parts.filter(part => part === collapse(value))])];
    // In a list for one choice, `aria-selected` may only mark where the keys are.
    const list = closest(element, outer => outer.ariaMultiSelectable === 'true');
    const isTicked = () =>
      hasTick(element) || (Boolean(list || (isOfSeveral && element.querySelector('input'))) && isChosen(element));
    if (before.has(label) || isTicked() || (before.typed.includes(label) && isChosen(element))) return names;
    yield* pick(this, choice);
    this.search = null;
    await until(() => names.some(name => new Shown(this).hasTaken(name, before)) || isTicked(), REACTION_MS);
    return names;
  }

  /**
   * Takes a value out of several: by its cross, by its option, or else by Backspace, which takes the last one.
   * @param {import('./shown.js').Piece} piece
   * @returns {Routine<boolean>} Whether the field has changed.
   */
  async *remove(piece) {
    const before = new Shown(this);
    const hasChanged = () =>
      new Shown(this).pieces.map(({ text }) => text).join() !== before.pieces.map(({ text }) => text).join();
    const cross = before.removerOf(piece);
    if (cross && (yield* click(cross, 'choice'))) return await until(hasChanged, REACTION_MS);
    yield* this.open();
    const [option, input] = [await scan(this, piece.text, this.seen), this.searchInput()];
    if (option) yield* pick(this, option);
    if (option && (await until(hasChanged, REACTION_MS))) return true;
    // Some fields mark the value at the first key, and take it at the second.
    for (let presses = 0; input && presses < 2; presses++) {
      yield* press(input, 'Backspace');
      if (await until(hasChanged, OPENING_FOR_TEXT_MS)) return true;
    }
    return false;
  }

  /**
   * A field with a fixed title shows its values only as ticks in its list. This takes the unwanted ones away.
   * @param {string[]} labels The wanted ones.
   * @returns {Routine<string[]>} What is then ticked.
   */
  async *keepOnlyTicks(labels) {
    const ticked = () => (this.isOpen() ? this.choices().filter(choice => hasTick(choice.element)) : []);
    const unwanted = () => {
      const rows = Map.groupBy(ticked(), choice => rowOf(choice.element)).values();
      return [...rows].flatMap(row => (row.some(choice => labels.includes(choice.label)) ? [] : row[0]));
    };
    const filter = ticked().length ? this.searchInput() : undefined;
    if (filter?.value && filter !== this.trigger) {
      yield* this.type(filter, '');
      await drawn();
    }
    // In a list for one choice, the old tick is about to go by itself.
    await until(() => !unwanted().length, OPENING_FOR_TEXT_MS);
    for (const { label } of unwanted()) {
      const choice = () => unwanted().find(choice => choice.label === label);
      const now = choice();
      if (now) yield* pick(this, now);
      if (!(await until(() => !choice(), REACTION_MS))) throw new Refusal(`keeps ${JSON.stringify(label)} chosen`);
    }
    return ticked().map(choice => choice.label);
  }

  /**
   * @param {string[]} values
   * @returns {Routine<Partial<Finished>>}
   */
  async *select(values) {
    const before = new Shown(this);
    /** @type {string[][]} */
    const chosen = [];
    const others = () => new Shown(this).others(chosen.flat(), before);
    const isTaken = (/** @type {string[]} */ names) => names.some(name => new Shown(this).hasTaken(name, before));
    // A value that is missing must fail before any other is taken.
    for (const value of values.slice(1)) if (!before.has(collapse(value))) yield* this.require(value);
    for (const value of values) chosen.push(yield* this.add(value, values.length > 1));
    // An old value may only be fading out.
    await until(() => !others().length, OPENING_FOR_TEXT_MS);
    const unwanted = others().map(piece => piece.text);
    const left = () =>
      new Shown(this).pieces.flatMap(piece =>
        unwanted
          .filter(text => piece.text.split(/, ?/).includes(text) || piece.text === text)
          .map(text => ({ ...piece, text })),
      );
    for (let round = 0; left().length && round < MOST_VALUES && (yield* this.remove(left()[0])); round++);
    for (const names of unwanted.length ? chosen : []) if (!isTaken(names)) yield* this.add(names[0], true);
    const ticked = yield* this.keepOnlyTicks(chosen.flat());
    yield* this.close();
    for (const names of chosen) {
      if (isTaken(names) || ticked.includes(names[0]) || (yield* this.isMarked(names[0]))) continue;
      const shown = new Shown(this).texts().join(', ');
      const clicked = chosen.map(([label]) => JSON.stringify(label)).join(', ');
      throw new Refusal(
        `had its ${chosen.length > 1 ? 'options' : 'option'} ${clicked} clicked, but shows ${shown ? JSON.stringify(shown) : 'nothing'}`,
      );
    }
    yield* this.close();
    const kept = left()
      .map(piece => piece.text)
      .join(', ');
    return {
      value: chosen.map(([label]) => label).join(', '),
      remark: kept ? `it also keeps ${JSON.stringify(kept)}` : null,
    };
  }
}

/**
 * @param {Element} trigger
 * @param {string[]} values
 * @returns {Routine<Partial<Finished>>}
 */
export async function* selectInDropdown(trigger, values) {
  const dropdown = new Dropdown(trigger);
  const shown = () => new Shown(dropdown).texts().join(', ');
  const before = shown();
  try {
    return yield* dropdown.select(values);
  } catch (error) {
    const { search } = dropdown;
    if (search?.input.isConnected && isSeen(search.input)) yield* dropdown.type(search.input, search.before);
    yield* dropdown.close();
    if (error instanceof Refusal && shown() !== before && !error.message.includes('but shows'))
      error.message += `. It now shows ${JSON.stringify(shorten(shown(), 200))}`;
    throw error;
  } finally {
    dropdown.observer.disconnect();
  }
}
