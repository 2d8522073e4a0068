// The calls that the daemon makes. The build joins these modules into one script, which runs in a
// document's isolated world when the daemon first needs it there.
import { annotate } from './look/annotate.js';
import { noteSilentState, readRecording, silentStateChanged, startRecording, wakeOnChange } from './act/changes.js';
import { setFiles } from './act/choices.js';
import { describe, nearest, phrase } from './aria/describe.js';
import { selectorAtPoint, selectorOfNode } from './look/durable.js';
import { Searched } from './select/engines.js';
import { announceChange, isSecret, valueOf } from './act/fields.js';
import { seenHtml, seenText } from './look/flatten.js';
import { formsOf } from './look/forms.js';
import { addOwner, framesToSearch, relay } from './select/frames.js';
import { afterEvent, disarm, guardKeys } from './act/guard.js';
import { frameSelectors, listenedTo, listInteractive } from './look/interactive.js';
import { listLocators } from './look/locators.js';
import { forgetAnswers } from './dom/memo.js';
import { elementNumbered } from './dom/nodes.js';
import { CHANGES, READS } from './operations.js';
import { outline } from './look/outline.js';
import { bestOf, runQuery, syntaxProblem } from './select/query.js';
import { records } from './look/records.js';
import { finishesInOneFrame, nextFrame } from './act/rest.js';
import { isEditingHost } from './aria/roles.js';
import { shorten } from './dom/strings.js';
import { addClosedRoot, closest, elementAt } from './dom/tree.js';
import { restoreView, saveView } from './act/view.js';
import { isVisible } from './visible/visibility.js';

const MAX_VALUE_LENGTH = 1000;
const LISTED_MATCHES = 5;

/** The element of the action under way, and how it was found. @type {{element: Element, query: Query | null, matched: number} | null} */
let current = null;
/** @type {ReturnType<typeof collect> | null} */
let ownReport = null;

/**
 * Finds the best match and runs an operation on it.
 * @param {{query: Query, operation: string, request: unknown, onlyUnbeatable: boolean, report: {after: LastEvent, goOn: boolean} | null}} call
 */
function attempt({ query, operation, request, onlyUnbeatable, report }) {
  const invalid = syntaxProblem(query.parts);
  if (invalid) return { invalid };
  const [first] = query.parts;
  if (first.kind === 'node' && !elementNumbered(first.node)) return { stale: true };
  const page = new Searched(document);
  const { matches } = runQuery(query, page);
  const best = matches.length === 1 && !onlyUnbeatable ? { element: matches[0].element, rank: 0 } : bestOf(matches);
  if (!best || (onlyUnbeatable && best.rank > 0)) {
    wakeOnChange(page.roots);
    return {};
  }
  let { element } = best;
  let description = describe(element);
  const changes = operation in CHANGES;
  if (changes) startRecording(page.roots);
  const outcome = (CHANGES[operation] ?? READS[operation])(element, request, meant => {
    if (meant !== element) description = describe(element = meant);
  });
  if (!('done' in outcome)) {
    if (changes) readRecording(false);
    wakeOnChange(page.roots);
  } else if (changes) {
    current = { element, query, matched: matches.length };
    if (report) reportUnasked(report);
  }
  return announced(outcome, outcome => ({ found: { outcome, element: description, matched: matches.length } }));
}

/**
 * Tells the page of a control's new value. Its handlers may remove this frame, so the answer goes ahead.
 * @param {Outcome} outcome
 * @param {(outcome: Outcome) => object} answerWith
 */
function announced(outcome, answerWith) {
  if (!('done' in outcome) || !outcome.changed) return answerWith(outcome);
  const answer = answerWith({ done: outcome.done });
  if (window !== top) browserdSignal(JSON.stringify(answer));
  announceChange(outcome.changed);
  return answer;
}

/**
 * Tells how well a query matches here and where it goes on, for the daemon to choose a frame.
 * @param {{query: Query, withNearest: boolean}} call
 */
function survey({ query, withNearest }) {
  const invalid = syntaxProblem(query.parts);
  if (invalid) return { invalid };
  const page = new Searched(document);
  const { matches, before } = runQuery(query, page);
  const visible = query.strict ? matches.map(match => match.element).filter(isVisible) : [];
  wakeOnChange(page.roots);
  return {
    rank: bestOf(matches)?.rank,
    matched: matches.length,
    visible: visible.length,
    examples: visible.slice(0, LISTED_MATCHES).map(phrase),
    nearest: withNearest ? nearest(query.parts, page.elements) : [],
    children: framesToSearch(query, before),
  };
}

/**
 * Begins an action that has no selector.
 * @param {{point: Point | null}} call
 */
function begin({ point }) {
  const element = point && elementAt(point);
  startRecording(new Searched(document).roots);
  current = element && { element, query: null, matched: 0 };
  return element && describe(element);
}

/**
 * The element now standing where the action's own stood, if the page has merely drawn it anew.
 * @param {NonNullable<typeof current>} acted
 */
function replacementOf({ query, matched }) {
  const matches = query ? runQuery(query, new Searched(document)).matches : [];
  return matches.length === matched ? bestOf(matches)?.element : undefined;
}

/**
 * Ends the guard and reports on the action so far.
 * @param {{goOn: boolean}} call
 */
function collect({ goOn }) {
  const watch = disarm();
  const original = current?.element;
  const replacement = current && !original?.isConnected ? replacementOf(current) : undefined;
  const element = replacement ?? original;
  const secret = Boolean(original && isSecret(original)) || Boolean(element && isSecret(element));
  const value = element ? valueOf(element) : null;
  // A timer's redraw between press and release loses the click, through no doing of the press.
  const lost = watch?.verdict === 'hit' && !watch.clicked && !watch.removedByPress && !watch.stayed
    && Boolean(original?.isEqualNode(replacement ?? null));
  return {
    ...readRecording(goOn),
    watch: watch && { ...watch, lost },
    value: secret || value === null ? null : shorten(value, MAX_VALUE_LENGTH),
    valueLength: value?.length ?? 0,
    title: document.title,
    closing: top?.closed,
  };
}

/**
 * Has the coming input send its own report, which saves the daemon a round trip.
 * @param {{after: LastEvent, goOn: boolean}} request
 */
function reportUnasked({ after, goOn }) {
  ownReport = null;
  afterEvent(after, () => browserdSignal(`report ${JSON.stringify(library('collectOnce', { goOn }))}`));
}

/** @type {Event | null} */
let dragStart = null;

/** @param {Event} event */
function noteDragStart(event) {
  dragStart = event;
}

function watchForDrag() {
  dragStart = null;
  addEventListener('dragstart', noteDragStart, { capture: true, once: true });
}

/** @type {Record<string, (argument: any) => unknown>} */
const calls = {
  attempt,
  survey,
  begin,
  collect,
  // The daemon may ask while the report is on its way.
  collectOnce: (/** @type {{goOn: boolean}} */ call) => ownReport ??= collect(call),
  resume(/** @type {{anywhere: boolean}} */ { anywhere }) {
    startRecording(new Searched(document).roots);
    const field = current && (closest(current.element, isEditingHost) ?? current.element);
    guardKeys(field && !anywhere ? field : document.documentElement, true);
  },
  relay,
  watchForDrag,
  dragStarted: () => dragStart !== null && !dragStart.defaultPrevented,
  sameElementPoint: (/** @type {{point: Point, near: Point}} */ { point, near }) => elementAt(near) === elementAt(point) ? near : point,
  addOwner: (/** @type {{self: Element, frame: string}} */ { self, frame }) => addOwner(frame, self),
  addClosedRoot: (/** @type {{self: ShadowRoot}} */ { self }) => addClosedRoot(self),
  setChosenFiles(/** @type {Parameters<typeof setFiles>[1] & {self: Element}} */ request) {
    startRecording([]);
    current = { element: request.self, query: null, matched: 1 };
    return announced(setFiles(request.self, request), outcome => outcome);
  },
  wakeOnChange: () => wakeOnChange(new Searched(document).roots),
  watchEverything() {
    noteSilentState();
    wakeOnChange(new Searched(document).roots);
  },
  silentStateChanged,
  finishesInOneFrame() {
    wakeOnChange(new Searched(document).roots);
    return finishesInOneFrame();
  },
  nextFrame,
  listInteractive: (/** @type {{skip: number, take: number}} */ run) => listInteractive(new Searched(document), run),
  listLocators: (/** @type {{most: number}} */ { most }) => listLocators(new Searched(document), most),
  outline(/** @type {Parameters<typeof outline>[1] & {node: number | null}} */ request) {
    const top = request.node === null ? document.documentElement : elementNumbered(request.node);
    return top && outline(top, request);
  },
  records(/** @type {Parameters<typeof records>[0]} */ request) {
    const invalid = syntaxProblem(request.fields.flatMap(field => field.parts));
    return invalid ? { refused: invalid } : { done: records(request) };
  },
  content(/** @type {{node: number | null, html: boolean}} */ { node, html }) {
    const top = node === null ? document.documentElement : elementNumbered(node);
    return top && { content: html ? seenHtml(top) : seenText(top, true), title: document.title };
  },
  selectorOfNode,
  selectorAtPoint,
  formsOf,
  saveView,
  restoreView,
  annotate,
  highlight(/** @type {{node: number, ms: number}} */ { node, ms }) {
    const element = elementNumbered(node);
    if (element) globalThis.browserdOverlay?.highlight(element, ms);
    return element !== null;
  },
  addListenedTo: (/** @type {{self: Element}} */ { self }) => void listenedTo.add(self),
  frameSelectors: (/** @type {boolean} */ bySource) => frameSelectors(new Searched(document), bySource),
};

/** @type {Library} */
export function library(name, argument) {
  forgetAnswers();
  return calls[name](argument);
}
