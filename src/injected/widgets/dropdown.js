// Chooses in a field that opens a list: it opens it, finds each option, clicks it, and reads what the field then shows.
import { noSuchOption } from '../act/choices.js';
import { faceOf } from '../aria/faces.js';
import { isDisabled } from '../aria/roles.js';
import { collapse } from '../dom/strings.js';
import { closest, contains, descendantsOf, focusedElement } from '../dom/tree.js';
import { isSeen } from '../visible/sight.js';
import { choose, isChosen, Popup } from './options.js';
import { click, drawn, hasTime, press, Refusal, send, until } from './routine.js';

/**
 * @typedef {import('./options.js').Choice} Choice
 * @typedef {{choices: () => Choice[], trigger?: Element}} List
 */
/**
 * @template T
 * @typedef {import('./routine.js').Routine<T>} Routine
 */

const OPENING_MS = 1000;
/** A field that can be typed in may show nothing until it is. */
const OPENING_FOR_TEXT_MS = 200;
const SEARCH_MS = 3000;
export const REACTION_MS = 700;
const MOST_CLICKS = 3;
const LEAST_TARGET_PX = 4;

/**
 * Looks for an option in a list that may draw only what is in view, by scrolling it.
 * @param {List} list
 * @param {string} value
 * @param {Set<string>} seen Gets the labels that were met.
 */
export async function scan(list, value, seen) {
  const look = () => {
    const choices = list.choices();
    for (const { label } of choices) seen.add(label);
    return choose(choices, value);
  };
  /** @param {Element} outer */
  const ends = outer => outer.matches('html, body') || contains(outer, list.trigger ?? null);
  /** @param {Element} outer */
  const scrolls = outer =>
    outer.scrollHeight > outer.clientHeight + 8 && getComputedStyle(outer).overflowY !== 'visible';
  let found = look();
  const scroller = closest(
    list.choices().at(-1)?.element.parentElement ?? null,
    outer => ends(outer) || scrolls(outer),
  );
  if (found || !scroller || ends(scroller)) return found;
  for (let top = 0, last = -1; !found && hasTime() && top > last;) {
    const before = look() ?? list.choices().at(-1)?.label;
    const moves = Math.abs(scroller.scrollTop - top) > 1;
    scroller.scrollTo({ top, behavior: 'instant' });
    await drawn();
    if (moves) await until(() => list.choices().at(-1)?.label !== before, 0);
    found = look();
    const isAtEnd = scroller.scrollTop + scroller.clientHeight >= scroller.scrollHeight - 1;
    const lowest = list.choices().at(-1)?.element.getBoundingClientRect().top ?? 0;
    const stride = Math.max(scroller.clientHeight / 2, lowest - scroller.getBoundingClientRect().top);
    [last, top] = [top, isAtEnd || scroller.scrollTop < last ? top : scroller.scrollTop + stride];
  }
  return found;
}

/**
 * Clicks an option, and finds it again if the list is drawn anew meanwhile.
 * @param {List} list
 * @param {Choice} choice
 * @param {boolean} adds The key is held with which a click adds to a selection.
 * @returns {Routine<Element>}
 */
export async function* pick(list, choice, adds = false) {
  /** @type {Choice | undefined} */
  let next = choice;
  for (let tries = 0; next && tries < MOST_CLICKS; tries++) {
    if (isDisabled(next.element)) throw new Refusal(`has the option ${JSON.stringify(choice.label)} disabled`);
    if (yield* click(next.element, adds ? 'addition' : 'choice')) return next.element;
    next = await until(() => choose(list.choices(), choice.label), REACTION_MS);
  }
  throw new Refusal(`took the option ${JSON.stringify(choice.label)} away before it could be clicked`);
}

class Dropdown extends Popup {
  /** What has been typed to find an option, and where. @type {{input: HTMLInputElement, before: string} | null} */
  search = null;
  /** @type {Set<string>} */
  seen = new Set();

  isOpen() {
    return (
      !this.bearers().some(bearer => bearer.getAttribute('aria-expanded') === 'false' && !this.isExpanded()) &&
      this.choices().length > 0
    );
  }

  /** The field's own input, or else one that its popup has focused. */
  searchInput() {
    const inputs = [this.trigger, focusedElement(), ...descendantsOf(this.box).elements];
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
    const isWide = trigger.getBoundingClientRect().width > LEAST_TARGET_PX;
    if (!this.isExpanded()) yield* click(isWide ? trigger : (faceOf(trigger) ?? this.box), 'opening');
    const opens = () => this.choices().length > 0;
    if (await until(() => opens() || this.searchInput(), OPENING_MS)) {
      await until(opens, OPENING_FOR_TEXT_MS);
      if (opens() || this.isExpanded() || !trigger.matches('[role=combobox]')) return;
    }
    if (!this.isExpanded()) yield* press(null, 'ArrowDown');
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
    if (input) {
      yield* this.type(input, collapse(value));
      await drawn();
      const typed = (await until(now, SEARCH_MS)) ?? (await scan(this, value, this.seen));
      if (typed) return typed;
      yield* this.type(input, '');
      await drawn();
    }
    return (await scan(this, value, this.seen)) ?? (input ? undefined : await until(now, REACTION_MS));
  }

  /** Escape comes last, because it may also close a dialog around the field. */
  async *close() {
    if (await until(() => !this.isOpen(), 0)) return;
    const focused = focusedElement();
    if (focused instanceof HTMLInputElement) focused.blur();
    if (focused instanceof HTMLInputElement && (await until(() => !this.isOpen(), OPENING_FOR_TEXT_MS))) return;
    if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
    if (this.isExpanded()) yield* press(null, 'Escape');
    await until(() => !this.isOpen(), REACTION_MS);
  }

  /**
   * @param {string[]} names What an option is called.
   * @param {string[] | null} before With these, it suffices that a new text has the name in it.
   */
  shows(names, before = null) {
    const { texts, typed } = this.shown();
    const pieces = [...texts, ...(before ? typed : [])].map(text => text.toLowerCase());
    const news = pieces.filter(piece => before && !before.some(old => old.toLowerCase() === piece));
    const words = (/** @type {string} */ text) => ` ${text.replace(/[^\p{L}\p{N}]+/gu, ' ').trim()} `;
    return names.some(
      name =>
        pieces.some(piece => [piece, ...piece.split(/, ?/)].includes(name.toLowerCase())) ||
        news.some(piece => words(piece).includes(words(name.toLowerCase()))),
    );
  }

  /**
   * A field may show only a count or a fixed title. Then its list must say what is chosen.
   * @param {Choice} choice
   * @returns {Routine<boolean>}
   */
  async *isMarked({ label }) {
    if (!this.trigger.isConnected) return true;
    yield* this.open();
    const option = await scan(this, label, this.seen);
    return option !== undefined && isChosen(option.element);
  }

  /**
   * @param {string[]} values
   * @returns {Routine<Partial<Finished>>}
   */
  async *select(values) {
    const flat = () => Object.values(this.shown()).flat();
    const before = flat();
    /** @type {Choice[]} */
    const chosen = [];
    const namesOf = (/** @type {Choice} */ choice) => [choice.label, ...choice.parts.slice(0, 1)];
    for (const value of values) {
      // A second click would take a chosen option out of several.
      if (this.shows([collapse(value)])) {
        chosen.push({ element: this.trigger, label: collapse(value), parts: [] });
        continue;
      }
      const choice = yield* this.find(value);
      if (!choice)
        throw new Refusal(
          this.seen.size
            ? noSuchOption(
                value,
                [...this.seen].map(label => [label]),
              )
            : `showed no options for ${JSON.stringify(value)}`,
        );
      chosen.push(choice);
      const isOfSeveral = values.length > 1 || closest(choice.element, outer => outer.ariaMultiSelectable === 'true');
      if (
        this.shows(namesOf(choice)) ||
        (isOfSeveral &&
          isChosen(choice.element) &&
          choice.element.matches(':has(input), [aria-multiselectable=true] *'))
      )
        continue;
      yield* pick(this, choice);
      this.search = null;
      await until(
        () =>
          this.shows(namesOf(choice), before) ||
          (choice.element.isConnected && isSeen(choice.element) && isChosen(choice.element) && isOfSeveral),
        REACTION_MS,
      );
    }
    const isWanted = (/** @type {string} */ text) => chosen.some(choice => choose([choice], text));
    const leftOver = () =>
      this.shown()
        .texts.flatMap(text => (isWanted(text) ? [] : text.split(/, /)))
        .filter(text => before.some(old => old.split(/, /).includes(text)) && !isWanted(text));
    for (const text of leftOver().filter(text => this.seen.has(text) || !this.seen.size)) {
      // One that has only been fading out is no longer there.
      if (await until(() => !leftOver().includes(text), OPENING_FOR_TEXT_MS)) continue;
      yield* this.open();
      const option = await scan(this, text, this.seen);
      if (option) yield* pick(this, option);
    }
    yield* this.close();
    for (const choice of chosen) {
      if (this.shows(namesOf(choice), before) || (yield* this.isMarked(choice))) continue;
      const shown = flat().length ? JSON.stringify(flat().join(', ')) : 'nothing';
      throw new Refusal(`had its option ${JSON.stringify(choice.label)} clicked, but shows ${shown}`);
    }
    yield* this.close();
    const extra = this.shown().texts.filter(
      text => !isWanted(text) && before.includes(text) && chosen.length + 1 < flat().length + 1 && this.isOfSeveral(),
    );
    const value = chosen.map(choice => choice.label).join(', ');
    return { value, remark: extra.length ? `it also still shows ${JSON.stringify(extra.join(', '))}` : null };
  }

  isOfSeveral() {
    return this.box.querySelectorAll('button, [role=button], [aria-label]').length > 1;
  }
}

/**
 * @param {Element} trigger
 * @param {string[]} values
 * @returns {Routine<Partial<Finished>>}
 */
export async function* selectInDropdown(trigger, values) {
  const dropdown = new Dropdown(trigger);
  try {
    return yield* dropdown.select(values);
  } catch (error) {
    const { search } = dropdown;
    if (search?.input.isConnected && isSeen(search.input)) yield* dropdown.type(search.input, search.before);
    yield* dropdown.close();
    throw error;
  } finally {
    dropdown.observer.disconnect();
  }
}
