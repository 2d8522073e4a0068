// Finds the elements that are in view, without measuring all of a long page.
import { keptSearch, shadowRoots } from '../dom/structure.js';
import { rulesOfKind } from '../dom/style_rules.js';
import { contains, descendantsOf } from '../dom/tree.js';
import { measured, showsIn } from './sight.js';

/** A page with fewer elements is measured whole. */
const MANY = 1000;
const MOVED_WITHOUT_A_RULE =
  'dialog, [popover], [style*=position i], [style*=trans i], [style*=top i], [style*=inset i]';
/** What such a selector matches can change while the element and its ancestors stay as they are. */
const UNSTEADY = /(?<!\\)[:+~]/;

const floatingRules = rulesOfKind((selector, { style }) =>
  /fixed|absolute|var\(|inherit/.test(style.position) && !selector.split(',').every(part => part.includes('::'))
    ? selector
    : null,
);
const searchFloating = keptSearch();

/**
 * What floats can be anywhere, whatever holds it, and so is found by the page's styles. Null if they cannot be read.
 * @param {Element} top
 */
function floatingIn(top) {
  const { selectors, isComplete } = floatingRules(document);
  if (!isComplete) return null;
  const { steady = [], unsteady } = Object.groupBy(selectors, css => (UNSTEADY.test(css) ? 'unsteady' : 'steady'));
  const kept = searchFloating(`:is(${[MOVED_WITHOUT_A_RULE, ...steady].join()})`);
  // A shadow root has styles of its own, which also move its host and what its slots hold.
  const shadowed = shadowRoots()
    .filter(root => contains(top, root.host))
    .flatMap(root => [root.host, ...root.host.children, ...root.querySelectorAll('*')]);
  return [
    ...kept.filter(element => top.contains(element)),
    ...(unsteady ? top.querySelectorAll(`:is(${unsteady.join()})`) : []),
    ...shadowed,
  ];
}

/**
 * The elements inside `top` whose boxes are in view, and the blocks that are more than a screen above or below it.
 * @param {Element} top
 * @param {import('./sight.js').Area} view
 */
export function elementsInView(top, view) {
  const isLong = top.getRootNode() === document && top.getElementsByTagName('*').item(MANY) !== null;
  const floating = isLong ? floatingIn(top) : null;
  const near = new Set(floating ? [...top.children, ...floating] : descendantsOf(top).elements);
  const [above, below] = [view.top - innerHeight, view.bottom + innerHeight];
  /** @type {{inView: Element[], far: Set<Element>}} */
  const found = { inView: [], far: new Set() };
  for (const element of near) {
    const box = element.getBoundingClientRect();
    measured().set(element, box);
    const { top: start, height } = box;
    if (start < view.bottom && showsIn(box, view)) found.inView.push(element);
    if (!floating || !element.firstElementChild) continue;
    if (height && (start > below || (start + height < above && start + element.scrollHeight < above))) {
      found.far.add(element);
      continue;
    }
    for (let child = element.firstChild; child; child = child.nextSibling)
      if (child instanceof Element) near.add(child);
  }
  return found;
}
