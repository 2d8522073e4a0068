// ARIA attributes, as written or as a custom element has set them through ElementInternals.
import { perCall } from './memo.js';
import { askPageWorld } from './page_world.js';

const internalsOf = perCall(
  (/** @type {Element} */ element) => /** @type {Record<string, unknown>} */ (askPageWorld(element, 'internals') ?? {}),
);

/**
 * @param {Element} element
 * @param {string} name Such as `role` or `aria-checked`.
 */
export function ariaOf(element, name) {
  const written = element.getAttribute(name);
  if (written !== null || !element.localName.includes('-')) return written;
  const inner = internalsOf(element)[name];
  return typeof inner === 'string' ? inner : null;
}
