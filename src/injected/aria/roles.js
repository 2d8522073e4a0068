// ARIA roles and states.
import { ariaOf } from '../dom/aria_attributes.js';
import { perCall } from '../dom/memo.js';
import { likeness } from '../dom/strings.js';
import { closest, closestMatching } from '../dom/tree.js';

/** @param {string} list */
const words = list => new Set(list.split(' '));

const WIDGET_ROLES = words(
  'button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio option radio ' +
    'searchbox slider spinbutton switch tab textbox treeitem',
);
const OTHER_ROLES = words(
  'alert alertdialog application article banner blockquote caption cell code columnheader ' +
    'complementary contentinfo definition deletion dialog document emphasis feed figure form generic grid gridcell group ' +
    'heading img insertion list listitem log main mark marquee math menu menubar meter navigation none note paragraph ' +
    'progressbar radiogroup region row rowgroup rowheader scrollbar search separator status strong subscript superscript ' +
    'table tablist tabpanel term time timer toolbar tooltip tree treegrid',
);
const CHECKABLE_ROLES = words('checkbox radio switch menuitemcheckbox menuitemradio');
const ROLE_SYNONYMS = new Map([
  ['presentation', 'none'],
  ['image', 'img'],
]);

const TAG_ROLES = new Map(
  Object.entries({
    article: 'article',
    aside: 'complementary',
    blockquote: 'blockquote',
    button: 'button',
    caption: 'caption',
    code: 'code',
    dd: 'definition',
    del: 'deletion',
    details: 'group',
    dialog: 'dialog',
    dt: 'term',
    em: 'emphasis',
    fieldset: 'group',
    figure: 'figure',
    form: 'form',
    h1: 'heading',
    h2: 'heading',
    h3: 'heading',
    h4: 'heading',
    h5: 'heading',
    h6: 'heading',
    hr: 'separator',
    ins: 'insertion',
    li: 'listitem',
    main: 'main',
    mark: 'mark',
    math: 'math',
    menu: 'list',
    meter: 'meter',
    nav: 'navigation',
    ol: 'list',
    optgroup: 'group',
    option: 'option',
    output: 'status',
    p: 'paragraph',
    progress: 'progressbar',
    search: 'search',
    strong: 'strong',
    sub: 'subscript',
    summary: 'button',
    sup: 'superscript',
    table: 'table',
    tbody: 'rowgroup',
    td: 'cell',
    textarea: 'textbox',
    tfoot: 'rowgroup',
    thead: 'rowgroup',
    time: 'time',
    tr: 'row',
    ul: 'list',
  }),
);
const mayDisable = closestMatching(':disabled, [aria-disabled]');
const INPUT_ROLES = new Map(
  Object.entries({
    button: 'button',
    checkbox: 'checkbox',
    file: 'button',
    hidden: '',
    image: 'button',
    number: 'spinbutton',
    radio: 'radio',
    range: 'slider',
    reset: 'button',
    search: 'searchbox',
    submit: 'button',
  }),
);

/**
 * The role in the `role` attribute, if it names one.
 * @param {Element} element
 */
export function writtenRoleOf(element) {
  const written = ariaOf(element, 'role');
  if (!written) return '';
  const roles = written
    .toLowerCase()
    .split(/\s+/)
    .map(role => ROLE_SYNONYMS.get(role) ?? role);
  return roles.find(role => WIDGET_ROLES.has(role) || OTHER_ROLES.has(role) || role.startsWith('doc-')) ?? '';
}

/** @param {Element} element */
function implicitRoleOf(element) {
  const tag = element.localName;
  if (tag === 'input' && element instanceof HTMLInputElement) {
    const role = INPUT_ROLES.get(element.type) ?? 'textbox';
    return element.list && role.endsWith('box') && role !== 'checkbox' ? 'combobox' : role;
  }
  if (tag === 'select' && element instanceof HTMLSelectElement)
    return element.multiple || element.size > 1 ? 'listbox' : 'combobox';
  switch (tag) {
    case 'a':
    case 'area':
      return element.hasAttribute('href') || element.hasAttribute('xlink:href') ? 'link' : '';
    case 'img':
      return element.getAttribute('alt') === '' ? 'none' : 'img';
    case 'header':
    case 'footer':
      if (element.parentElement?.closest('article, aside, main, nav, section')) return '';
      return element.localName === 'header' ? 'banner' : 'contentinfo';
    case 'section':
      return element.matches('[aria-label], [aria-labelledby]') ? 'region' : '';
    case 'th':
      return element.matches('[scope=row], :not([scope=col]):has(~ td)') ? 'rowheader' : 'columnheader';
    default:
      return isEditingHost(element) ? 'textbox' : (TAG_ROLES.get(tag) ?? '');
  }
}

export const roleOf = perCall((/** @type {Element} */ element) => {
  const written = writtenRoleOf(element);
  if (written && written !== 'none') return written;
  const implicit = implicitRoleOf(element);
  // A control cannot give up its role.
  return written && !WIDGET_ROLES.has(implicit) ? written : implicit;
});

/**
 * For a word that is no role, the role most like it.
 * @param {string} word
 */
export function nearestRole(word) {
  if (WIDGET_ROLES.has(word) || OTHER_ROLES.has(word) || word.startsWith('doc-')) return null;
  return (
    ROLE_SYNONYMS.get(word) ??
    [...WIDGET_ROLES, ...OTHER_ROLES].reduce((best, role) =>
      likeness(word, role) > likeness(word, best) ? role : best,
    )
  );
}

/** @param {string} role */
export function isWidgetRole(role) {
  return WIDGET_ROLES.has(role);
}

/** @param {Element} element */
export function isEditingHost(element) {
  const editable = element instanceof HTMLElement && element.isContentEditable;
  return editable && (element === document.body || !element.parentElement?.isContentEditable);
}

/** @param {Element} element */
export function isDisabled(element) {
  if (!mayDisable(element)) return element.localName.includes('-') && ariaOf(element, 'aria-disabled') === 'true';
  const control = closest(element, ancestor =>
    ancestor.matches('button, input, select, textarea, option, :disabled:not(fieldset)'),
  );
  if (control?.matches(':disabled')) return true;
  return closest(element, ancestor => ancestor.hasAttribute('aria-disabled'))?.getAttribute('aria-disabled') === 'true';
}

/** Inputs whose `aria-checked` a script keeps. Such a script may cancel the click, and leave `checked` behind. */
const statedByScript = new WeakSet();

/**
 * Whether it is ticked; null if it cannot be.
 * @param {Element} element
 * @returns {boolean | 'mixed' | null}
 */
export function checkedStateOf(element) {
  if (element instanceof HTMLInputElement && ['checkbox', 'radio'].includes(element.type)) {
    const written = element.getAttribute('aria-checked');
    if (written && written !== String(element.defaultChecked)) statedByScript.add(element);
    if (element.indeterminate || written === 'mixed') return 'mixed';
    return written && statedByScript.has(element) ? written === 'true' : element.checked;
  }
  const state = ariaOf(element, 'aria-checked') ?? ariaOf(element, 'aria-pressed');
  if (state === null && !CHECKABLE_ROLES.has(roleOf(element))) return null;
  return state === 'mixed' ? state : state === 'true';
}

/**
 * A state that `role=…[state=value]` can ask for, as text.
 * @param {Element} element
 * @param {string} state
 */
export function stateOf(element, state) {
  const written = ariaOf(element, `aria-${state}`);
  if (state === 'checked') return String(checkedStateOf(element));
  if (state === 'disabled') return String(isDisabled(element));
  if (state === 'level') return written ?? /^h([1-6])$/.exec(element.localName)?.[1] ?? '';
  if (state === 'selected' && element instanceof HTMLOptionElement) return String(element.selected);
  if (state === 'expanded' && element.matches('details > summary')) return String(element.matches('[open] > *'));
  return written ?? 'false';
}
