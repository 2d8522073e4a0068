// The forms that a look's controls belong to.
import { nameOf } from '../aria/names.js';
import { elementNumbered, numberOf } from '../dom/nodes.js';
import { absoluteUrl } from '../dom/strings.js';
import { closest } from '../dom/tree.js';

/**
 * For each control its identifiers and its form. Attributes are read as such, because a field named
 * `action` or `id` takes the place of the form's property.
 * @param {FormsOf} request
 * @returns {FieldOf[]}
 */
export function formsOf({ nodes }) {
  return nodes.map(elementNumbered).map(control => {
    const own = control && 'form' in control && control.form instanceof HTMLFormElement ? control.form : null;
    const form = own ?? closest(control, outer => outer.matches('form, [role=form]'));
    const box = form?.getBoundingClientRect();
    return {
      name: control?.getAttribute('name') ?? '',
      id: control?.getAttribute('id') ?? '',
      form:
        !form || !box
          ? null
          : {
              node: numberOf(form),
              name: nameOf(form) || (form.getAttribute('name') ?? form.getAttribute('id') ?? ''),
              url: absoluteUrl(form.getAttribute('action') || location.href),
              method: form.getAttribute('method')?.toLowerCase() ?? 'get',
              box: [box.left, box.top, box.right, box.bottom],
            },
    };
  });
}
