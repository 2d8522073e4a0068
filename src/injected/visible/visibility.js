// Whether a person could see an element.
import { closest, labelsOf, renderedChildrenOf } from '../dom/tree.js';

const MAX_BOXLESS_DEPTH = 8;

/**
 * The boxes that an element paints. One with no size of its own, such as a link around a floated
 * image, has those of its content.
 * @param {Element} element
 * @returns {DOMRect[]}
 */
export function boxesOf(element, depth = 0) {
  /** @param {DOMRectList} boxes */
  const sized = boxes => [...boxes].filter(box => box.width > 0 && box.height > 0);
  const own = sized(element.getClientRects());
  if (own.length || depth > MAX_BOXLESS_DEPTH) return own;
  const style = getComputedStyle(element);
  if (style.display === 'none' || (style.overflow !== 'visible' && style.display !== 'contents')) return [];
  return renderedChildrenOf(element).flatMap(child => {
    if (child instanceof Element) return boxesOf(child, depth + 1);
    const range = new Range();
    range.selectNodeContents(child);
    return sized(range.getClientRects());
  });
}

/**
 * Whether it or its content takes part in layout.
 * @param {Element} element
 * @param {CheckVisibilityOptions} [options]
 */
export function isLaidOut(element, options) {
  if (element.checkVisibility(options)) return true;
  const style = getComputedStyle(element);
  if (style.display !== 'contents' || (options?.visibilityProperty && style.visibility !== 'visible')) return false;
  return closest(element, ancestor => getComputedStyle(ancestor).display !== 'contents')?.checkVisibility() ?? false;
}

/**
 * Whether it takes part in layout and is not hidden by style.
 * @param {Element} element
 */
export function isRendered(element) {
  return isLaidOut(element, { visibilityProperty: true });
}

/** @param {Element} element */
export function letsPointerPass(element) {
  return getComputedStyle(element).pointerEvents === 'none';
}

/**
 * Whether an element that is itself drawn skips the text directly inside it.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @param {string} display
 */
export function hidesOwnText(element, style, display = style.display) {
  return (
    (display !== 'inline' && style.contentVisibility === 'hidden') ||
    (element.localName === 'details' && !element.hasAttribute('open'))
  );
}

/** @param {Element} element */
export function isVisible(element) {
  return isRendered(element) && boxesOf(element).length > 0;
}

/**
 * Whether a visible element is in effect out of sight: transparent, a dot, or moved off the page.
 * @param {Element} element
 */
export function isFaint(element) {
  const [box] = boxesOf(element);
  if (!box || (box.width <= 1 && box.height <= 1)) return true;
  const leftOfPage = box.right + scrollX <= 0 && getComputedStyle(element).direction === 'ltr';
  const transparent = element.checkVisibility() && !element.checkVisibility({ opacityProperty: true });
  return leftOfPage || transparent;
}

/**
 * The visible labels of a control that is commonly hidden behind one.
 * @param {Element} element
 */
export function standInsOf(element) {
  const styled = element instanceof HTMLInputElement && ['checkbox', 'radio', 'file'].includes(element.type);
  return styled ? labelsOf(element).filter(isVisible) : [];
}
