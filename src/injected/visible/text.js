// The text of one element as it is rendered.
import { collapse } from '../dom/strings.js';
import { descendantsOf, renderedParentOf, shadowOf } from '../dom/tree.js';
import { mayGenerate } from './generated.js';
import { gapAround, innerTextOf, Prose } from './prose.js';
import { isHiddenItself } from './legibility.js';
import { isLaidOut } from './visibility.js';
import { walk } from './walk.js';

const START_LENGTH = 80;

/**
 * The first words that can be seen, without laying out the text of a huge container.
 * @param {Element} element
 */
export function textStart(element) {
  const prose = new Prose();
  walk(element, 'seen', {
    text: text => prose.flow(text),
    element({ element, sight }) {
      const gap = sight.display === 'inline' && element.localName !== 'br' ? '' : ' ';
      prose.separate(gap);
      return () => prose.separate(gap);
    },
    isDone: () => prose.text.length > START_LENGTH,
  });
  return collapse(prose.text);
}

/** @param {Element} element Chrome gives no text for what it has put off laying out, or what a shadow root draws. */
function isBeyondInnerText(element) {
  return (
    shadowOf(element) !== null ||
    element instanceof HTMLSlotElement ||
    (element.checkVisibility() && !element.checkVisibility({ contentVisibilityAuto: true }))
  );
}

/**
 * All of the text that can be seen, or all that it has if the element itself is hidden. Chrome reads the parts in which
 * it agrees with the walk, and the walk joins those.
 * @param {Element} top
 */
export function renderedText(top) {
  if (!top.firstElementChild && !isBeyondInnerText(top) && !mayGenerate(top, true)) return innerTextOf(top).trim();
  const level = !isHiddenItself(top) ? 'seen' : isLaidOut(top) ? 'rendered' : 'hidden';
  /** @type {Set<Element>} */
  const walked = new Set();
  /** @param {Element | null} element */
  const departs = element => {
    for (; element && !walked.has(element); element = renderedParentOf(element)) walked.add(element);
  };
  [top, ...descendantsOf(top).elements].filter(isBeyondInnerText).forEach(departs);
  if (level === 'seen')
    walk(top, level, {
      text() {},
      departs: element => (/\S/.test(element.textContent) || mayGenerate(element, true) ? departs(element) : undefined),
    });
  if (!walked.has(top)) return innerTextOf(top).trim();

  const prose = new Prose();
  walk(top, level, {
    text(text, { element, sight }) {
      const { textTransform, whiteSpaceCollapse } = sight?.style ?? getComputedStyle(element);
      const cased =
        textTransform === 'uppercase' ? text.toUpperCase() : textTransform === 'lowercase' ? text.toLowerCase() : text;
      if (whiteSpaceCollapse === 'collapse' && sight?.editor?.content !== element) prose.flow(cased);
      else prose.append(cased);
    },
    element({ element }) {
      const { display, whiteSpaceCollapse } = getComputedStyle(element);
      const gap = gapAround(element, display);
      prose.separate(gap);
      if (walked.has(element)) return () => prose.separate(gap);
      const text = innerTextOf(element);
      // Several spaces at a block's start are the indentation of code in it.
      if (whiteSpaceCollapse !== 'collapse' || (gap && text.startsWith('  '))) {
        prose.append(text);
        prose.separate(gap);
        return false;
      }
      // Chrome drops the spaces at an element's edges.
      if (/^\s/.test(element.textContent)) prose.separate(' ');
      prose.append(text.replace(/^ | $/g, ''));
      prose.separate(/\s$/.test(element.textContent) && !gap ? ' ' : gap);
      return false;
    },
  });
  return prose.text.trim();
}
