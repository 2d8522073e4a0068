// Chrome inserts a text line by line, and lays the page out after each. That takes seconds for a thousand lines.

const MOST_LINES = 20;

/**
 * Has the coming insertion put in all its lines at once. The page's `beforeinput` handlers still come first.
 * @param {Element} field
 * @param {string} text
 * @returns {() => void} Undoes this.
 */
export function insertAtOnce(field, text) {
  const listener = new AbortController();
  /** @param {Event} event */
  function insert(event) {
    if (!event.isTrusted || event.defaultPrevented) return;
    const holder = document.createElement('div');
    holder.textContent = text.replace(/\r\n?/g, '\n');
    const html = holder.innerHTML.replaceAll('&nbsp;', '\u00a0');
    const lines = field.localName === 'textarea' ? html : html.replaceAll('\n', '<br>').replaceAll('  ', ' &nbsp;');
    try {
      if (document.execCommand('insertHTML', false, lines)) event.preventDefault();
    } catch {
      // A page that demands Trusted Types gets the slow way.
    }
  }
  if (text.split('\n', MOST_LINES + 1).length > MOST_LINES)
    field.addEventListener('textInput', insert, { once: true, signal: listener.signal });
  return () => listener.abort();
}
