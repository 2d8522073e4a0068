/**
 * Copies `this` into plain data. It runs in the page's own world, where any built-in may have been
 * replaced, so it leans on syntax rather than on JSON, Array or Object.
 * @this {any}
 * @param {number} maxDepth
 * @param {number} maxValues
 */
export function toJson(maxDepth, maxValues) {
  'use strict';
  const plain = /** @type {any} */ ({});
  let values = 0;
  let problem = '';

  /**
   * @typedef {{value: unknown, depth: number, up: Ancestor | null}} Ancestor
   * @param {any} value
   * @param {Ancestor | null} up
   * @returns {unknown}
   */
  function copy(value, up) {
    if (++values > maxValues) problem = 'large';
    if (problem || value === undefined || value === null) return null;
    if (typeof value === 'number') return value - value === 0 ? value : null;
    if (typeof value === 'bigint') return `${value}`;
    if (typeof value === 'function' || typeof value === 'symbol') return null;
    if (typeof value !== 'object') return value;
    const here = { value, depth: up ? up.depth + 1 : 1, up };
    if (here.depth > maxDepth) problem = 'deep';
    for (let ancestor = up; ancestor; ancestor = ancestor.up) if (ancestor.value === value) problem = 'cyclic';
    if (problem) return null;

    const tag = plain.toString.call(value);
    if (tag === '[object Error]' || tag === '[object DOMException]')
      return { name: value.name, message: value.message };
    if (tag === '[object RegExp]') return `${value}`;
    if (tag !== '[object Object]' && typeof value.nodeType === 'number')
      return value.outerHTML ?? value.nodeValue ?? value.nodeName;
    /** @type {unknown[]} */
    const list = [];
    if (tag === '[object Set]' || tag === '[object Map]') {
      for (const item of value) list[list.length] = copy(item, here);
      return list;
    }
    if (
      tag === '[object Array]' ||
      (tag !== '[object Object]' &&
        typeof value.length === 'number' &&
        typeof (value.forEach ?? value.item) === 'function')
    ) {
      for (let index = 0; index < value.length && !problem; index++) list[index] = copy(value[index], here);
      return list;
    }
    if (typeof value.toJSON === 'function' && value.toJSON !== plain.toJSON) return copy(value.toJSON(), here);
    const record = /** @type {any} */ ({ __proto__: null });
    for (const key in value) {
      const item = value[key];
      const inherited = key in plain && item === plain[key];
      if (item !== undefined && typeof item !== 'function' && !inherited) record[key] = copy(item, here);
    }
    return record;
  }

  const json = copy(this, null);
  return problem ? { problem } : { json };
}
