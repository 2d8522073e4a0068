// What a person has done to a page that is in no storage: where it is scrolled, and its forms' values.
import { allElements } from '../dom/structure.js';
import { announceChange, isSecret } from './fields.js';
import { scrollerOf } from '../dom/scrolling.js';

const NEW_ON_EACH_LOAD = /[cx]srf|token|nonce|timestamp|signature|captcha|^__/i;
const MAY_BE_SECRET = /pass|pwd|secret|otp|card|cv[cv]|(^|[^a-z])(pin|code)([^a-z]|$)/i;
/** A checksum has so few values that no secret can be read back from it. */
const CHECKSUMS = 61;

/** Each field under a key that finds it again in a fresh load of the page. */
function fieldsByKey() {
  /** @type {Map<string, HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement>} */
  const fields = new Map();
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const field of allElements()) {
    if (!(
      field instanceof HTMLInputElement ||
      field instanceof HTMLTextAreaElement ||
      field instanceof HTMLSelectElement
    ))
      continue;
    const unsaved =
      /^(hidden|file|button|submit|reset|image)$/.test(field.type) ||
      /cc-|one-time-code/.test(field.autocomplete) ||
      isSecret(field);
    // Frameworks make up ids, so a name is the better guide.
    const kind = `${field.type} ${field.name || field.id}`.toWellFormed();
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    if (!unsaved) fields.set(`${kind} ${counts.get(kind)}`, field);
  }
  return fields;
}

/** @param {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} field */
function savedValueOf(field) {
  if (field instanceof HTMLSelectElement) return [...field.selectedOptions].map(option => option.value);
  return field instanceof HTMLInputElement && /checkbox|radio/.test(field.type) ? field.checked : field.value;
}

/**
 * A checksum of each hidden field, in which a widget may keep a choice. The values are not put back, because the
 * widget would not show them.
 */
function hiddenFields() {
  const checksum = (/** @type {string} */ text) =>
    text ? 1 + new TextEncoder().encode(text).reduce((sum, byte) => (sum * 31 + byte) % CHECKSUMS, 0) : 0;
  const named = allElements()
    .filter(field => field instanceof HTMLInputElement)
    .filter(({ type, name }) => type === 'hidden' && name && !NEW_ON_EACH_LOAD.test(name) && !MAY_BE_SECRET.test(name));
  const byName = [...Map.groupBy(named, field => field.name.toWellFormed())];
  return Object.fromEntries(byName.map(([name, same]) => [name, checksum(same.map(field => field.value).join())]));
}

/** @returns {SavedView} */
export function saveView() {
  const { scrollLeft: x, scrollTop: y } = scrollerOf(document.documentElement);
  return {
    x,
    y,
    fields: [...fieldsByKey()].map(([key, field]) => ({ field: key, value: savedValueOf(field) })),
    hidden: hiddenFields(),
  };
}

/**
 * @param {RestoreView} request
 * @returns {ViewLosses}
 */
export function restoreView({ view: { x, y, fields: saved, hidden = {} } }) {
  let fields = fieldsByKey();
  let missing = 0;
  for (const { field: key, value } of saved) {
    // An earlier value may have made the page draw this field, or draw it anew.
    if (value && missing < 20 && !fields.get(key)?.isConnected) fields = fieldsByKey();
    const field = fields.get(key);
    if (!field) missing += value ? 1 : 0;
    if (!field || field.disabled || String(savedValueOf(field)) === String(value)) continue;
    if (typeof value === 'boolean') {
      // Frameworks hear of a box by its click. A radio button goes off when its rival goes on.
      if (value || field.type === 'checkbox') field.click();
      continue;
    }
    if (field instanceof HTMLSelectElement)
      for (const option of field.options) option.selected = value.includes(option.value);
    else field.value = String(value);
    announceChange(field);
  }
  scrollerOf(document.documentElement).scrollTo({ left: x, top: y, behavior: 'instant' });
  const now = hiddenFields();
  return { missing, changed: Object.keys(hidden).filter(name => hidden[name] !== (now[name] ?? 0)) };
}
