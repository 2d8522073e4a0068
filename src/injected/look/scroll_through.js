// Reads what draws only the rows in view to its end, by scrolling it, and scrolls it back.
import { scrolledTexts } from '../dom/editors.js';
import { forgetAnswers } from '../dom/memo.js';
import { keepingScroll, paintUntil, runsScripts, scrollerOf } from '../dom/scrolling.js';
import { noticesOf, partsIn, rowsOf } from '../visible/virtual.js';
import { readEditor } from '../widgets/scrolled_editor.js';

/** @typedef {import('../visible/virtual.js').Part} Part */

/** How long rows may take to come after a scroll. */
const ROWS_MS = 1500;
/** How long the end of a list is watched for more. */
const GROWTH_MS = 400;
const INDEXES = ['aria-rowindex', 'aria-posinset', 'data-index', 'data-item-index'];

/** @param {Element} scroller */
const isAtEnd = scroller => scroller.scrollTop + scroller.clientHeight >= scroller.scrollHeight - 2;

/** @param {Element} scroller */
function viewOf(scroller) {
  const top = scroller === document.scrollingElement ? 0 : scroller.getBoundingClientRect().top;
  return { top, bottom: top + scroller.clientHeight };
}

/**
 * @template Row
 * @param {Element} list
 * @param {Element} scroller
 * @param {(row: Element) => Row} read
 * @param {number} deadline
 */
async function readRows(list, scroller, read, deadline) {
  /** @type {Map<string, Row>} */
  const rows = new Map();
  let [drawn, lowest] = [rowsOf(list), -Infinity];
  const offsetOf = (/** @type {number} */ height) => height - viewOf(scroller).top + scroller.scrollTop;
  const signature = () =>
    rowsOf(list)
      .map(({ element, box }) => `${box.top} ${element.textContent}`)
      .join();
  /** @param {number} top */
  async function go(top) {
    scroller.scrollTo({ top, behavior: 'instant' });
    let before = '';
    await paintUntil(() => {
      drawn = rowsOf(list);
      const [view, whole] = [viewOf(scroller), list.getBoundingClientRect()];
      const isFilled =
        drawn.length > 0 &&
        (top === 0
          ? drawn[0].box.top <= Math.max(view.top, whole.top) + drawn[0].box.height
          : offsetOf(drawn[drawn.length - 1].box.bottom) > lowest + 1 || isAtEnd(scroller));
      return before === (before = signature()) && isFilled && !list.querySelector('[aria-busy=true]');
    }, ROWS_MS);
  }

  await go(0);
  /** @type {{element: Element, text: string, offset: number} | null} */
  let last = null;
  for (;;) {
    // Rows are measured as they come, which moves those already read.
    const anchor = last;
    const still =
      anchor && drawn.find(({ element }) => element === anchor.element && element.textContent === anchor.text);
    const readUpTo = still ? offsetOf(still.box.top) : (anchor?.offset ?? -Infinity);
    for (const { element, box } of drawn) {
      const [index, offset] = [INDEXES.map(name => element.getAttribute(name)).find(Boolean), offsetOf(box.top)];
      if (index || offset > readUpTo + box.height / 2) rows.set(index ?? `#${rows.size}`, read(element));
      [last, lowest] = [{ element, text: element.textContent, offset }, Math.max(lowest, offset + box.height)];
    }
    const height = scroller.scrollHeight;
    if (isAtEnd(scroller)) await paintUntil(() => scroller.scrollHeight > height, GROWTH_MS);
    const isWhole = isAtEnd(scroller) || !drawn.length;
    if (isWhole || performance.now() > deadline)
      return { rows: [...rows.values()], isWhole: isWhole && list.isConnected };
    // The last row stays in view, clear of a head that sticks.
    await go(Math.max(scroller.scrollTop + scroller.clientHeight / 2, (last?.offset ?? 0) - scroller.clientHeight / 4));
  }
}

/**
 * A list that only grows at its end keeps its rows, so it needs just to be brought there.
 * @param {Element} top
 * @param {number} deadline
 */
async function grow(top, deadline) {
  const scroller = scrollerOf(top === document.body ? document.documentElement : top);
  await keepingScroll([scroller], async () => {
    for (let height = 0; scroller.scrollHeight > height && performance.now() < deadline;) {
      height = scroller.scrollHeight;
      scroller.scrollTo({ top: height, behavior: 'instant' });
      await paintUntil(() => scroller.scrollHeight > height, ROWS_MS);
    }
  });
  forgetAnswers();
  return performance.now() < deadline ? [] : ['the start of a list that goes on growing'];
}

/**
 * Runs a reading, and tells what it has only a part of.
 * @template Row, Result
 * @param {Element} top
 * @param {number | null} scrollMs How long it may scroll to read the rest, if at all.
 * @param {(row: Element) => Row} readRow
 * @param {(lists: Map<Element, Row[]>) => Result | Promise<Result>} read Gets all the rows of each list that was scrolled.
 * @param {(part: Part) => boolean} matters
 */
export async function readWhole(top, scrollMs, readRow, read, matters = () => true) {
  if (!runsScripts()) scrollMs = null;
  const [deadline, lists] = [performance.now() + (scrollMs ?? 0), /** @type {Map<Element, Row[]>} */ (new Map())];
  const parts = partsIn(top).filter(matters);
  const partial = scrollMs !== null && !parts.length ? await grow(top, deadline) : [];
  for (const part of parts) {
    const { element, scroller, editor } = part;
    if (scrollMs !== null && scroller) {
      const { rows, isWhole } = await keepingScroll([scroller], () => readRows(element, scroller, readRow, deadline));
      lists.set(element, rows);
      part.notice = isWhole ? '' : part.notice.replace(/^\d+/, `${rows.length}`);
    }
    const text = scrollMs !== null && editor ? await readEditor(editor, deadline) : null;
    if (text !== null) {
      scrolledTexts.set(element, text);
      part.notice = '';
    }
    forgetAnswers();
  }
  try {
    return { result: await read(lists), partial: [...partial, ...noticesOf(parts).filter(Boolean)] };
  } finally {
    scrolledTexts.clear();
  }
}
