// The words that a control with only an icon shows when the pointer rests on it.
import { collapse } from '../dom/strings.js';
import { descendantsOf, renderedParentOf } from '../dom/tree.js';

const TOOLTIP_ATTRIBUTE =
  /^(?!.*(id|pos|place|class|style|delay|target|state|variant|theme))(.*(tooltip|tippy).*|(data-.*)?(title|tip|hint|balloon))$/;
const MAX_CLIMB = 2;

/** @param {Element} element */
function ownTooltipOf(element) {
  const written = [...element.attributes].find(
    ({ name, value }) =>
      TOOLTIP_ATTRIBUTE.test(name) && /\p{L}{2}/u.test(value) && !/^(true|false|top|bottom|left|right)$/.test(value),
  );
  const described = element.ariaDescribedByElements?.map(tip => tip.textContent).join(' ');
  return collapse(written?.value || described || '');
}

/**
 * It may be on the control, on its icon, or on a wrapper that holds nothing else.
 * @param {Element} control
 */
export function tooltipOf(control) {
  const holders = [control, ...descendantsOf(control).elements.slice(0, 10)];
  let outer = renderedParentOf(control);
  for (
    let climbed = 0;
    outer?.childElementCount === 1 && climbed < MAX_CLIMB;
    outer = renderedParentOf(outer), climbed++
  )
    holders.push(outer);
  for (const holder of holders) {
    const tooltip = ownTooltipOf(holder);
    if (tooltip) return tooltip;
  }
  return '';
}
