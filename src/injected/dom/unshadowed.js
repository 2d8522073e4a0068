// A form's field named `matches` takes the place of that member on the form, in every world. So the library's
// bundle uses these members under other names, which scripts/bundle.js writes in and this file defines.

export const UNSHADOWED = [
  'checkVisibility',
  'closest',
  'contains',
  'getAnimations',
  'getAttribute',
  'getBoundingClientRect',
  'getClientRects',
  'getRootNode',
  'hasAttribute',
  'matches',
  'querySelector',
  'querySelectorAll',
  'assignedSlot',
  'childNodes',
  'firstChild',
  'localName',
  'nextSibling',
  'parentElement',
  'shadowRoot',
];

/** @param {string} name */
export function aliasOf(name) {
  return `${name}$`;
}

export function defineAliases() {
  for (const name of UNSHADOWED) {
    for (const { prototype } of [Node, Element, Document, DocumentFragment, Range]) {
      const member = Object.getOwnPropertyDescriptor(prototype, name);
      if (member) Object.defineProperty(prototype, aliasOf(name), member);
    }
    // The bundler knows no types, so it also renames a member of that name on any other object.
    Object.defineProperty(Object.prototype, aliasOf(name), {
      configurable: true,
      get() {
        return this[name];
      },
    });
  }
}
