// Code that is laid out as a table, as in a file view or a diff.
import { isCode } from '../visible/sight.js';
import { walk } from '../visible/walk.js';

/**
 * Whether a table or a cell shows nothing but code, line numbers and the marks of a diff.
 * @param {Element} part
 */
export function isListing(part) {
  let [hasCode, hasOther] = [false, part.querySelector('caption, th, [role=columnheader], iframe') !== null];
  walk(part, 'seen', {
    text(text, { sight }) {
      if (isCode(sight)) hasCode ||= /\S/.test(text);
      else hasOther ||= /[^\d\s+-]/.test(text);
    },
    isDone: () => hasOther,
  });
  return hasCode && !hasOther;
}
