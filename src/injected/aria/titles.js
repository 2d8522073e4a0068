// What a look, a list and a receipt all call an element.
import { perCall } from '../dom/memo.js';
import { descendantsOf } from '../dom/tree.js';
import { isSeen } from '../visible/sight.js';
import { textStart } from '../visible/text.js';
import { nameOf } from './names.js';
import { isWidgetRole, roleOf } from './roles.js';
import { tooltipOf } from './tooltips.js';

const MOST_IN_AN_ICON = 20;
const TEXT_ROLE = /^(cell|gridcell|columnheader|rowheader|row|heading|tooltip)$/;
const FIELD_ROLE = /^(textbox|searchbox|combobox|listbox|spinbutton|slider)$/;

/** Its accessible name, or else what a person would know it by: its words, its picture's name or its tooltip. */
export const titleOf = perCall((/** @type {Element} */ element) => {
  const role = roleOf(element);
  // Only a control has a use for the words in it that are meant for screen readers.
  const isNamedByText = TEXT_ROLE.test(role) && !element.matches('[aria-label], [aria-labelledby]');
  // A label and an `aria-label` often say the same.
  const name = isNamedByText ? '' : nameOf(element).replace(/^(\S.{3,200}) \1$/, '$1');
  if (name || FIELD_ROLE.test(role) || element.matches('html, body, input, select, textarea')) return name;
  const words = textStart(element);
  if (/[\p{L}\p{N}]/u.test(words)) return words;
  const inside = descendantsOf(element).elements;
  if (inside.length > MOST_IN_AN_ICON && !isWidgetRole(role)) return words;
  const picture = inside.find(inner => inner.matches('img[alt], svg, [aria-label]') && nameOf(inner) && isSeen(inner));
  return (picture ? nameOf(picture) : tooltipOf(element)) || words;
});
