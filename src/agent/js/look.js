// agent.look: the page's controls with their locators, and then what changed.
import { perform } from './host.js';

const TYPED_ROLES = ['textbox', 'searchbox', 'spinbutton'];
const TICKED_ROLES = ['checkbox', 'switch', 'menuitemcheckbox'];
/** The states that an entry shows, each only while it holds. */
const SHOWN_STATES = [
  'checked',
  'mixed',
  'pressed',
  'selected',
  'expanded',
  'filled',
  'invalid',
  'readonly',
  'disabled',
];
const LOOK_TIMEOUT_MS = 30000;

/**
 * @typedef {{ref: string, tag: string, type: string, role: string, name: string, selector: string, value?: string, states: string[]}} Control
 * @typedef {{role: string, name: string, locator: string, actions: string[], [state: string]: unknown}} Entry
 */

/** The last look's entries by ref. @type {{document: string, entries: Map<string, Entry>} | null} */
let baseline = null;

/** @param {{full?: boolean} | null} [options] */
export function look(options) {
  /** @type {{document: string, elements: Control[], total: number}} */
  const { document, elements, total } = perform('list_interactive', { locators: true, timeout_ms: LOOK_TIMEOUT_MS });
  const before = baseline?.document === document && !options?.full ? baseline.entries : null;
  baseline = { document, entries: new Map(elements.map(control => [control.ref, entryOf(control)])) };
  // Copies, since the script may change what it gets.
  const entries = new Map([...baseline.entries].map(([ref, entry]) => [ref, { ...entry }]));
  return {
    ...(before ? changeBetween(before, entries) : { elements: [...entries.values()] }),
    ...(total > elements.length && { omitted: total - elements.length }),
  };
}

/** @param {Control} control */
function entryOf(control) {
  /** @type {Entry} */
  const entry = { role: control.role, name: control.name, locator: control.selector, actions: actionsOf(control) };
  if (control.value) entry.value = control.value;
  for (const state of control.states) if (SHOWN_STATES.includes(state)) entry[state] = true;
  return entry;
}

/** @param {Control} control */
function actionsOf({ tag, role, states }) {
  if (states.includes('disabled')) return [];
  if (tag === 'select' || role === 'listbox') return ['select'];
  if (TICKED_ROLES.includes(role)) return ['check', 'uncheck', 'click'];
  if (role === 'radio') return ['check', 'click'];
  if (role === 'slider') return ['input'];
  const isTyped = TYPED_ROLES.includes(role) || (role === 'combobox' && ['input', 'textarea'].includes(tag));
  const actions = isTyped && !states.includes('readonly') ? ['input', 'clear'] : ['click'];
  return role === 'combobox' ? ['select', ...actions] : actions;
}

/**
 * An element is the same if its node is, or if the page drew another with its locator.
 * @param {Map<string, Entry>} before
 * @param {Map<string, Entry>} now
 */
function changeBetween(before, now) {
  const gone = new Map([...before].filter(([ref]) => !now.has(ref)).map(([, entry]) => [entry.locator, entry]));
  /** @type {Entry[][]} */
  const [added, changed] = [[], []];
  for (const [ref, entry] of now) {
    const old = before.get(ref) ?? gone.get(entry.locator);
    if (!before.has(ref)) gone.delete(entry.locator);
    if (!old) added.push(entry);
    else if (JSON.stringify(old) !== JSON.stringify(entry)) changed.push(withLostStates(entry, old));
  }
  return { added, removed: [...gone.values()], changed, unchanged: now.size - added.length - changed.length };
}

/**
 * Spells out a value that was cleared and a state that has ended.
 * @param {Entry} entry
 * @param {Entry} old
 */
function withLostStates(entry, old) {
  for (const key in old) entry[key] ??= key === 'value' ? '' : false;
  return entry;
}
