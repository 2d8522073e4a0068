// The document as a trace keeps it. The attributes that start with `__playwright_` are those that its viewer reads.
import { isSecret } from '../act/fields.js';
import { isOverlay, shadowOf } from '../dom/tree.js';

const LEFT_OUT = new Set(['script', 'noscript', 'base', 'meta']);
/** HTML's parser nests no deeper. */
const DEEPEST = 500;
const MOST_NODES = 200_000;
const MOST_CHARACTERS = 12e6;
const HIDDEN_VALUE = '••••••••';

/** @type {WeakMap<Element, number>} */
let places = new WeakMap();

/** Where an element is in the latest snapshot. @param {Element} element */
export const placeInSnapshot = element => places.get(element) ?? null;

/** @param {CSSStyleSheet} sheet */
const rulesOf = sheet => Array.from(sheet.cssRules, rule => rule.cssText).join('\n');

/**
 * What the page's state adds to an element's markup. An undefined value adds nothing.
 * @param {Element} element
 */
function stateOf(element) {
  const isField = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
  const box = element.matches('canvas, iframe, frame') ? element.getBoundingClientRect() : undefined;
  return {
    value_: isField ? (isSecret(element) ? element.value && HIDDEN_VALUE : element.value) : undefined,
    checked_: element.matches('input[type=checkbox i], input[type=radio i]') ? element.matches(':checked') : undefined,
    selected_: element instanceof HTMLOptionElement ? element.selected : undefined,
    scroll_top_: element.scrollTop || undefined,
    scroll_left_: element.scrollLeft || undefined,
    popover_open_: element.matches(':popover-open') || undefined,
    dialog_open_: element.matches('dialog:modal') ? 'modal' : undefined,
    current_src__: (element instanceof HTMLImageElement && element.currentSrc) || undefined,
    bounding_rect__: box && JSON.stringify({ left: box.left, top: box.top, right: box.right, bottom: box.bottom }),
  };
}

class Writer {
  /** @param {{frame: string, owner: Element}[]} frames */
  constructor(frames) {
    this.frameIds = new Map(frames.map(({ frame, owner }) => [owner, frame]));
    /** @type {SnapshotNode[]} */
    this.nodes = [];
    this.characters = 0;
    /** @type {string[]} */
    this.passwords = [];
    /** @type {Set<string>} */
    this.customElements = new Set();
    /** @type {[string, string][]} */
    this.bodyAttributes = [];
  }

  /**
   * @param {[string, unknown, number] | null} parent
   * @param {string} name
   * @param {[string, string][]} attributes
   */
  open(parent, name, attributes) {
    /** @type {[string, [string, string][], number]} */
    const node = [name, attributes, 0];
    this.nodes.push(node);
    for (const [, value] of attributes) this.characters += value.length;
    if (parent) parent[2]++;
    return node;
  }

  /**
   * @param {[string, unknown, number]} parent
   * @param {string} text
   */
  text(parent, text) {
    this.nodes.push(text);
    this.characters += text.length;
    parent[2]++;
  }

  /** @param {Element} element */
  attributesOf(element) {
    const attributes = new Map(
      Element.prototype.getAttributeNames.call(element).map(name => [name, element.getAttribute(name) ?? '']),
    );
    attributes.delete('integrity');
    if (element.matches('dialog:modal')) attributes.delete('open');
    if (element.matches('iframe, frame')) {
      attributes.delete('srcdoc');
      attributes.set('src', this.frameIds.has(element) ? `/snapshot/${this.frameIds.get(element)}` : '');
    }
    if (isSecret(element)) {
      // React copies a field's value into this attribute.
      attributes.delete('value');
      this.passwords.push(/** @type {HTMLInputElement} */ (element).value);
    }
    for (const [name, value] of Object.entries(stateOf(element)))
      if (value !== undefined) attributes.set(`__playwright_${name}`, `${value}`);
    return [...attributes];
  }

  /**
   * @param {Element} element
   * @param {[string, unknown, number] | null} parent
   * @param {number} depth
   */
  element(element, parent, depth) {
    const tag = element.localName;
    if (LEFT_OUT.has(tag) || isOverlay(element) || element.matches('link:not([rel~=stylesheet i])')) return;
    places.set(element, this.nodes.length);
    const node = this.open(
      parent,
      element instanceof HTMLElement ? tag.toUpperCase() : tag,
      this.attributesOf(element),
    );
    if (element === document.body) this.bodyAttributes = node[1];
    if (element === document.head) this.open(node, 'BASE', [['href', document.baseURI]]);
    if (tag.includes('-') && element.matches(':defined')) this.customElements.add(tag);
    if (element instanceof HTMLStyleElement) {
      // Libraries for styles add their rules by script, and leave the element empty.
      const written = element.textContent?.trim();
      return this.text(node, element.sheet && !element.sheet.disabled ? written || rulesOf(element.sheet) : '');
    }
    if (depth === DEEPEST || element.matches('textarea, iframe')) return;
    const root = shadowOf(element);
    if (root) {
      const template = this.open(node, 'TEMPLATE', [['__playwright_shadow_root_', 'open']]);
      this.children(root, template, depth + 1);
      this.adoptedStyles(root, template);
    }
    this.children(element, node, depth + 1);
    if (element === document.documentElement) this.adoptedStyles(document, node);
  }

  /**
   * @param {Node} holder
   * @param {[string, unknown, number]} parent
   * @param {number} depth
   */
  children(holder, parent, depth) {
    for (let child = holder.firstChild; child; child = child.nextSibling) {
      if (this.nodes.length > MOST_NODES || this.characters > MOST_CHARACTERS) return;
      if (child instanceof Text) this.text(parent, child.data);
      else if (child instanceof Element) this.element(child, parent, depth);
    }
  }

  /**
   * @param {Document | ShadowRoot} root
   * @param {[string, unknown, number]} parent
   */
  adoptedStyles(root, parent) {
    for (const sheet of root.adoptedStyleSheets)
      this.open(parent, 'TEMPLATE', [['__playwright_style_sheet_', rulesOf(sheet)]]);
  }
}

/**
 * @param {{frame: string, owner: Element}[]} frames
 * @returns {DomSnapshot | null}
 */
export function snapshot(frames) {
  if (!document.documentElement) return null;
  const writer = new Writer(frames);
  places = new WeakMap();
  writer.element(document.documentElement, null, 0);
  if (writer.customElements.size)
    writer.bodyAttributes.push(['__playwright_custom_elements__', [...writer.customElements].join()]);
  return {
    nodes: writer.nodes,
    url: location.href,
    doctype: document.doctype?.name ?? '',
    viewport: [innerWidth, innerHeight],
    frames: frames.map(({ frame }) => frame),
    passwords: writer.passwords,
  };
}
