// Joins pieces of text with the gaps that layout puts between them.

/**
 * Whether an element with that `display` starts a line of its own.
 * @param {string} display
 */
export function isBlock(display) {
  return display !== 'inline' && !/^inline|^contents|^ruby/.test(display);
}

/**
 * The gap on either side of an element.
 * @param {Element} element
 * @param {string} display
 */
export function gapAround(element, display) {
  if (display === 'table-cell') return '\t';
  return isBlock(display) || element.localName === 'br' ? '\n' : '';
}

/**
 * Chrome's own reading of an element's rendered text, which leaves out shadow roots.
 * @param {Element} element
 */
export function innerTextOf(element) {
  // A form's field of that name would take the place of the member.
  return element instanceof HTMLElement
    ? Reflect.get(HTMLElement.prototype, 'innerText', element)
    : element.textContent;
}

export class Prose {
  constructor() {
    this.text = '';
    /** What is due if more text follows. */
    this.gap = '';
    this.endsLine = true;
  }

  /** @param {string} wanted Of two gaps the wider stays: a line break, a tab, a space. */
  separate(wanted) {
    this.gap = ['\n', '\t', ' '].find(kind => kind === this.gap || kind === wanted) ?? '';
  }

  /** @param {string} piece */
  append(piece) {
    if (!piece) return;
    // Text that keeps its line breaks may have ended the line itself.
    this.text += (this.gap && this.endsLine ? '' : this.gap) + piece;
    [this.gap, this.endsLine] = ['', piece.endsWith('\n')];
  }

  /** @param {string} piece Its white space collapses, as that of most elements does. */
  flow(piece) {
    if (/^[ \t\r\n]/.test(piece)) this.separate(' ');
    this.append(piece.replace(/[ \t\r\n]+/g, ' ').replace(/^ | $/g, ''));
    if (/[ \t\r\n]$/.test(piece)) this.separate(' ');
  }
}
