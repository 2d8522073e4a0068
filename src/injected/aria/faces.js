// Controls that are themselves transparent, clipped or a pixel wide, while something else is drawn in their place.
import { editorOf } from '../dom/editors.js';
import { elementAt, labelsOf, renderedParentOf } from '../dom/tree.js';
import { isHiddenItself } from '../visible/legibility.js';
import { isSeen, showsIn } from '../visible/sight.js';
import { isRendered, standInsOf } from '../visible/visibility.js';

export const DRESSED =
  'select, input:is([type=checkbox], [type=radio], [type=file], [type=range], [role]), input:is([aria-autocomplete], [aria-haspopup]), [role=slider]';
const MAX_CLIMB = 4;
const MAX_FACE_HEIGHT = 200;
const NEAR_PX = 24;

/**
 * What stands on the screen for a control that cannot be seen itself; null if nothing does.
 * @param {Element} control
 * @returns {Element | null}
 */
export function faceOf(control) {
  const editor = editorOf(control);
  if (editor?.input === control) return isSeen(editor.root) ? editor.root : null;
  const label = standInsOf(control).find(isSeen);
  if (label) return label;
  // A library's own copy for forms is of no use to a person.
  if (
    !control.matches('input, select, textarea, [role=slider]') ||
    !isRendered(control) ||
    control.matches('[aria-hidden=true], [aria-hidden=true] [tabindex="-1"]')
  )
    return null;
  const box = control.getBoundingClientRect();
  const isDressed = control.matches(DRESSED);
  const takesPointer = () =>
    box.width > 2 && elementAt({ x: box.x + box.width / 2, y: box.y + box.height / 2 }) === control;
  if (
    !isDressed &&
    !(
      control.matches('textarea, [autocomplete=one-time-code]') &&
      (takesPointer() || labelsOf(control).length || control.hasAttribute('aria-label'))
    )
  )
    return null;
  let outer = renderedParentOf(control);
  for (let climbed = 0; outer && climbed < MAX_CLIMB; outer = renderedParentOf(outer), climbed++) {
    if (!isSeen(outer)) {
      // Then the control is hidden together with what belongs to it.
      if (isHiddenItself(outer) && /\S/.test(outer.textContent.replace(control.textContent, ''))) return null;
      continue;
    }
    const face = outer.getBoundingClientRect();
    if (face.width * face.height === 0) continue;
    const near = {
      left: box.left - NEAR_PX,
      top: box.top - NEAR_PX,
      right: box.right + NEAR_PX,
      bottom: box.bottom + NEAR_PX,
    };
    const isTight =
      !outer.matches('html, body') && (face.height <= MAX_FACE_HEIGHT || control.localName === 'textarea');
    if (isTight && showsIn(near, face)) return outer;
    break;
  }
  return isDressed && takesPointer() ? control : null;
}
