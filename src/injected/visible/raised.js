// Raised and lowered text, which must not run into its neighbours: $24 and a raised 95 is not $2495.

/**
 * What opens it, as `^(` does in `10^(6)`; empty for any other element.
 * @param {import('./sight.js').Sight} sight
 */
export function raisedMarkOf({ element, display, style, positioned, outer }) {
  if (!display.startsWith('inline') || !outer) return '';
  const tag = element.localName;
  const align = tag === 'sup' ? 'super' : tag === 'sub' ? 'sub' : style.verticalAlign;
  const isSmaller = () => parseFloat(style.fontSize) < 0.9 * parseFloat(outer.style.fontSize);
  const isLifted = () => /top|^[1-9]/.test(align) || (positioned && parseFloat(style.top) < -1);
  const mark =
    align === 'sub'
      ? '_('
      : align === 'super' || ((align !== 'baseline' || positioned) && isLifted() && isSmaller())
        ? '^('
        : '';
  if (!mark) return '';
  const [text, before, after] = [element, element.previousSibling, element.nextSibling].map(
    node => node?.textContent ?? '',
  );
  // A sign, a bracket or a link sets itself apart, and an ordinal reads well as it is.
  const isApart =
    !/^[\p{L}\p{N}+−-]/u.test(text) || /^(st|nd|rd|th)$/.test(text) || element.querySelector('a') !== null;
  return !isApart && (/\S$/.test(before) || /^[\p{L}\p{N}]/u.test(after)) ? mark : '';
}
