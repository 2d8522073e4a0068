// Finds the elements that may be in view, without measuring all of a long page.
import { rulesOfKind } from '../dom/style_rules.js';
import { descendantsOf } from '../dom/tree.js';

/** A page with fewer elements is measured whole. */
const MANY = 1000;
const MOVED_WITHOUT_A_RULE =
  'dialog, [popover], [style*=position i], [style*=trans i], [style*=top i], [style*=inset i]';

const floatingRules = rulesOfKind((selector, { style }) =>
  /fixed|absolute|var\(|inherit/.test(style.position) ? selector : null,
);

/**
 * The elements inside `top`, but for those in a block that is more than a screen above or below the view. What floats
 * can be anywhere, whatever holds it, and so is found by the page's styles.
 * @param {Element} top
 * @param {import('./sight.js').Area} view
 * @returns {Iterable<Element>}
 */
export function elementsNear(top, view) {
  const { elements, roots } = descendantsOf(top);
  if (elements.length < MANY || top.getRootNode() !== document) return elements;
  const { selectors, isComplete } = floatingRules(document);
  if (!isComplete) return elements;
  const floating = top.querySelectorAll(`:is(${[MOVED_WITHOUT_A_RULE, ...selectors].join()})`);
  // A shadow root has styles of its own, which also move its host and what its slots hold.
  const shadowed = roots.flatMap(root => [root.host, ...root.host.children, ...root.querySelectorAll('*')]);
  const near = new Set([...top.children, ...floating, ...shadowed]);
  for (const element of near) {
    if (!element.firstElementChild) continue;
    const { top: start, height } = element.getBoundingClientRect();
    const isAbove = start + height < view.top - innerHeight && start + element.scrollHeight < view.top - innerHeight;
    if (height && (isAbove || start > view.bottom + innerHeight)) continue;
    for (let child = element.firstChild; child; child = child.nextSibling)
      if (child instanceof Element) near.add(child);
  }
  return near;
}
