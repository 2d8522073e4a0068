// Stands in for Chrome's clipboard, which all sessions of one Chrome would share. A real copy, cut or paste is
// cancelled, and played again on the session's own. src/page/bridge/clipboard.rs is the other side.
import { signal } from '../dom/signal.js';

/** @type {{shortcut: string, parts: ClipboardPart[]} | null} */
let offer = null;
let afterMiddleButton = false;

/** @param {ClipboardPart} part */
const isImage = part => /^image\/(?!svg)/.test(part.type);

/** @returns {Element | null} */
function focused() {
  let element = document.activeElement;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  return element;
}

/**
 * @param {EventTarget} target
 * @param {string} type
 * @param {DataTransfer} clipboardData
 * @returns {boolean} Whether the page has left it to the browser.
 */
function replay(target, type, clipboardData) {
  const init = { bubbles: true, cancelable: true, composed: true };
  return target.dispatchEvent(new ClipboardEvent(type, { ...init, clipboardData }));
}

/**
 * Changes the focused field as the browser would, unless the page does so itself.
 * @param {InputEventInit} init
 * @param {() => void} change
 */
function edit(init, change) {
  const field = focused();
  if (!field?.matches(':read-write')) return;
  const event = new InputEvent('beforeinput', { ...init, bubbles: true, cancelable: true, composed: true });
  if (field.dispatchEvent(event)) change();
}

/** @returns {ClipboardPart[]} */
function selected() {
  const [selection, field] = [getSelection(), focused()];
  const text = selection?.toString();
  if (!selection || field?.matches('input[type=password]')) return [];
  const parts = text ? [{ type: 'text/plain', data: text }] : [];
  if (field?.matches('input, textarea') || selection.isCollapsed) return parts;
  // In a template's document, the copies load nothing.
  const holder = document.createElement('template').content.ownerDocument.createElement('div');
  const range = selection.getRangeAt(0);
  holder.append(range.cloneContents());
  // The range leaves out the elements around it, and the inline ones are its formatting.
  for (let around = /** @type {Node | null} */ (range.commonAncestorContainer); around; around = around.parentNode) {
    if (!(around instanceof Element)) continue;
    if (!/^(inline$|table|list-item)/.test(getComputedStyle(around).display) && !around.matches('ul, ol')) break;
    const copy = holder.ownerDocument.importNode(around);
    copy.append(...holder.childNodes);
    holder.append(copy);
  }
  return [...parts, { type: 'text/html', data: holder.innerHTML }];
}

/**
 * @param {EventTarget} target
 * @param {string} type
 */
function copy(target, type) {
  const data = new DataTransfer();
  const isDefault = replay(target, type, data);
  if (isDefault && type === 'cut' && !focused()?.matches(':read-write')) return;
  const parts = isDefault ? selected() : data.types.map(type => ({ type, data: data.getData(type) }));
  if (parts.length === 0) return;
  signal({ kind: 'copied', origin, parts });
  // If a script has begun the cut, Chrome takes no other command until that has returned.
  if (isDefault && type === 'cut')
    queueMicrotask(() => edit({ inputType: 'deleteByCut' }, () => document.execCommand('delete')));
}

/** @param {string} html Another site may have written it, so it goes in only as the browser sanitizes it. */
function insertHtml(html) {
  try {
    const parse = /** @type {any} */ (Document).parseHTML;
    return document.execCommand('insertHTML', false, parse(html).body.innerHTML);
  } catch {
    return false;
  }
}

/**
 * @param {EventTarget} target
 * @param {NonNullable<typeof offer>} offered
 */
function paste(target, { shortcut, parts }) {
  const data = new DataTransfer();
  for (const part of parts.filter(part => shortcut === 'paste' || part.type === 'text/plain')) {
    if (!isImage(part)) {
      data.setData(part.type, part.data);
      continue;
    }
    const bytes = Uint8Array.from(atob(part.data), letter => letter.charCodeAt(0));
    data.items.add(new File([bytes], part.type.replace('/', '.'), { type: part.type }));
  }
  if (!replay(target, 'paste', data)) return;
  const field = focused();
  const [plain, html] = [data.getData('text/plain').replaceAll('\r\n', '\n'), data.getData('text/html')];
  const text = field instanceof HTMLInputElement ? plain.replace(/\n+$/, '').replaceAll('\n', ' ') : plain;
  const isControl = field?.matches('input, textarea');
  const isRich = !isControl && !field?.matches('[contenteditable=plaintext-only]');
  if (!text && !(html && isRich)) return;
  edit({ inputType: 'insertFromPaste', ...(isControl ? { data: text } : { dataTransfer: data }) }, () => {
    if (!(html && isRich && insertHtml(html))) document.execCommand('insertText', false, text);
  });
}

/** @param {Event} event A trusted one, of any type. */
export function interceptClipboard(event) {
  if (event.type === 'keydown' || event.type === 'mousedown')
    afterMiddleButton = event instanceof MouseEvent && event.button === 1;
  // A paste that the daemon has not announced is that of a person at a window, unless the middle button has sent it.
  if (!(event instanceof ClipboardEvent) || (event.type === 'paste' && !offer && !afterMiddleButton)) return;
  event.stopImmediatePropagation();
  event.preventDefault();
  const [target, offered] = [event.composedPath()[0], offer];
  offer = null;
  if (event.type !== 'paste') copy(target, event.type);
  else if (offered && !afterMiddleButton) paste(target, offered);
}

/**
 * Serves clipboard_api.js. The page can send the same events, so every check is made on this side.
 * @param {Event} event
 */
function serve(event) {
  const { id, parts } = JSON.parse(/** @type {CustomEvent<string>} */ (event).detail);
  const policy = /** @type {any} */ (document).featurePolicy;
  if (policy?.allowsFeature(parts ? 'clipboard-write' : 'clipboard-read') === false) {
    answer(JSON.stringify({ id, parts: null }));
  } else if (parts) {
    signal({ kind: 'copied', origin, parts });
    answer(JSON.stringify({ id, parts: [] }));
  } else {
    signal({ kind: 'clipboard_wanted', id, origin, is_activated: navigator.userActivation.isActive });
  }
}

/** @param {string} detail */
function answer(detail) {
  navigator.clipboard.dispatchEvent(new CustomEvent('browserd-answer', { detail }));
}

/** @param {() => boolean} isListening Whether this document runs our listeners. */
export function installClipboard(isListening) {
  navigator.clipboard?.addEventListener('browserd-request', serve);
  globalThis.browserdClipboard = {
    answer,
    prepare(json) {
      const request = JSON.parse(json);
      const pastes = request.shortcut.startsWith('paste');
      offer = pastes ? request : null;
      if (isListening()) return false;
      if (!pastes) copy(document, request.shortcut);
      else if (document.hasFocus()) paste(document, request);
      return true;
    },
  };
}
