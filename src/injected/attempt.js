// One action in this document: finding its element, running its operation, and reporting on it.
import { readRecording, startRecording, wakeOnChange } from './act/changes.js';
import { notePointer } from './act/aim.js';
import { setFiles } from './act/choices.js';
import { expectValue, remarkOn } from './act/entered.js';
import { announceChange, isSecret, valueOf } from './act/fields.js';
import { afterEvent, disarm, enteredFields, guardKeys } from './act/guard.js';
import { describe, nearest, phrase } from './aria/describe.js';
import { faceOf } from './aria/faces.js';
import { isEditingHost } from './aria/roles.js';
import { forgetAnswers } from './dom/memo.js';
import { elementNumbered } from './dom/nodes.js';
import { signal } from './dom/signal.js';
import { MAX_VALUE_LENGTH, shorten } from './dom/strings.js';
import { shadowRoots } from './dom/structure.js';
import { closest, elementAt } from './dom/tree.js';
import { durableSelector, findsExactly, seenAmong } from './look/durable.js';
import { traitsOf } from './look/healing.js';
import { placeInSnapshot } from './look/snapshot.js';
import { OPERATIONS } from './operations.js';
import { Searched } from './select/engines.js';
import { framesToSearch } from './select/frames.js';
import { bestOf, runQuery, syntaxProblem } from './select/query.js';
import { settleTie } from './select/ties.js';
import { endWatch } from './settle/rest.js';
import { isSeen } from './visible/sight.js';
import { isVisible } from './visible/visibility.js';

const LISTED_MATCHES = 5;
/** @type {Obstacle} */
const TOO_LATE = { blocked: 'became ready too late', retry: 'now' };

/** The element of the action under way, and how it was found. @type {{element: Element, query: Query | null, matched: number} | null} */
let current = null;
/** @type {ActionReport | null} */
let ownReport = null;

function forgetEntry() {
  expectValue(null);
  enteredFields().length = 0;
}

/** @type {Calls['attempt']} */
export function attempt({ query, operation, request, records, mayAct, onlyUnbeatable, report, names, mustBeAlone }) {
  const problem = syntaxProblem(query.parts);
  if (problem) return { kind: 'invalid', problem };
  const [first] = query.parts;
  if (first.kind === 'node' && !elementNumbered(first.node)) return { kind: 'stale' };
  const page = new Searched(document);
  const { matches } = runQuery(query, page);
  const best = matches.length === 1 && !onlyUnbeatable ? { element: matches[0].element, rank: 0 } : bestOf(matches);
  if (!best || (onlyUnbeatable && best.rank > 0)) {
    wakeOnChange(page.roots);
    return { kind: 'missing' };
  }
  const seen = mustBeAlone && matches.length > 1 ? seenAmong(matches) : [];
  if (seen.length > 1)
    return {
      kind: 'several',
      count: seen.length,
      examples: seen.slice(0, LISTED_MATCHES).map(match => phrase(match.element)),
    };
  const tie = records && matches.length > 1 ? settleTie(matches, best) : null;
  if (tie && tie.rivals.length > 1) return { kind: 'ambiguous', rivals: tie.rivals };
  const { element: chosen } = tie ?? best;
  let element = chosen;
  if (records) forgetEntry();
  let description = describe(element);
  if (records) startRecording(page.roots);
  const ready = OPERATIONS[operation](element, request, meant => {
    if (meant !== element) description = describe((element = meant));
  });
  const isReady = typeof ready === 'function' ? mayAct : 'done' in ready;
  const naming = names && isReady ? namingOf({ query, matches, page }, chosen, records ? element : null) : null;
  const outcome = typeof ready !== 'function' ? ready : mayAct ? ready() : TOO_LATE;
  if (!('done' in outcome)) {
    if (records) readRecording(false);
    wakeOnChange(page.roots);
  } else if (records) {
    current = { element, query, matched: matches.length };
    if (report) reportUnasked(report);
  }
  return announced(/** @type {Acted<unknown>} */ (outcome), outcome => ({
    kind: 'found',
    outcome,
    element: description,
    matched: matches.length,
    placeInSnapshot: placeInSnapshot(element),
    naming,
  }));
}

/**
 * What a flow keeps of the element. A wait for a part of a text stays one, so only an action gets a new selector.
 * @param {Parameters<typeof findsExactly>[0]} search
 * @param {Element} chosen
 * @param {Element | null} actedOn
 * @returns {Naming | null}
 */
function namingOf(search, chosen, actedOn) {
  const isExact = findsExactly(search, chosen, actedOn !== null);
  if (!actedOn) return isExact ? { selector: null, traits: null } : null;
  return {
    selector: isExact ? null : durableSelector(chosen, search.page),
    traits: traitsOf(actedOn, search.page.elements),
  };
}

/**
 * Tells the page of a control's new value. Its handlers may remove this frame, so the answer goes ahead.
 * @template Done, Answer
 * @param {Acted<Done>} outcome
 * @param {(outcome: Outcome<Done>) => Answer} answerWith
 */
function announced(outcome, answerWith) {
  if (!('done' in outcome) || !outcome.changed) return answerWith(outcome);
  const answer = answerWith({ done: outcome.done });
  if (window !== top) signal({ kind: 'answer', answer });
  announceChange(outcome.changed);
  return answer;
}

/** @type {Calls['survey']} */
export function survey({ query, withNearest }) {
  const invalid = syntaxProblem(query.parts);
  if (invalid)
    return {
      invalid,
      rank: null,
      matched: 0,
      visible: 0,
      seen: 0,
      examples: [],
      rivals: [],
      nearest: [],
      children: [],
    };
  const page = new Searched(document);
  const { matches, before } = runQuery(query, page);
  const visible = query.strict ? matches.map(match => match.element).filter(isVisible) : [];
  wakeOnChange(page.roots);
  const best = bestOf(matches);
  return {
    invalid,
    rank: best?.rank ?? null,
    rivals: best && matches.some(match => match.isPartial) ? settleTie(matches, best).rivals : [],
    matched: matches.length,
    visible: visible.length,
    seen: query.strict ? matches.filter(({ element }) => isSeen(element) || faceOf(element)).length : 0,
    examples: visible.slice(0, LISTED_MATCHES).map(phrase),
    nearest: withNearest ? nearest(query.parts, page.elements) : [],
    children: framesToSearch(query, before),
  };
}

/** @type {Calls['begin']} */
export function begin({ point }) {
  const element = point && elementAt(point);
  if (point) notePointer(point);
  forgetEntry();
  startRecording(shadowRoots());
  current = element && { element, query: null, matched: 0 };
  return element && describe(element);
}

/** @type {Calls['resume']} */
export function resume({ anywhere }) {
  startRecording(shadowRoots());
  const field = current && (closest(current.element, isEditingHost) ?? current.element);
  guardKeys(field && !anywhere ? field : document.documentElement, true);
}

/** @type {Calls['setChosenFiles']} */
export function setChosenFiles(request, input) {
  startRecording([]);
  current = { element: input, query: null, matched: 1 };
  const ready = setFiles(input, request, () => {});
  return announced(typeof ready === 'function' ? ready() : ready, outcome => outcome);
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
 * @param {Collect} request
 * @returns {ActionReport}
 */
export function collect({ goOn }) {
  const watch = disarm();
  const original = current?.element;
  const replacement = current && !original?.isConnected ? replacementOf(current) : undefined;
  const element = replacement ?? original;
  const secret = Boolean(original && isSecret(original)) || Boolean(element && isSecret(element));
  const parts = element && enteredFields()[0] === element ? enteredFields() : [];
  const value = parts.length > 1 ? parts.map(valueOf).join('') : element ? valueOf(element) : null;
  if (!goOn) endWatch();
  // A timer's redraw between press and release loses the click, through no doing of the press.
  const lost =
    watch?.verdict === 'hit' &&
    !watch.clicked &&
    !watch.removedByPress &&
    !watch.stayed &&
    Boolean(original?.isEqualNode(replacement ?? null));
  return {
    ...readRecording(goOn),
    guard: watch && { ...watch, lost },
    value: secret || value === null ? null : shorten(value, MAX_VALUE_LENGTH),
    remark: value === null ? null : remarkOn(value, secret),
    valueLength: value?.length ?? 0,
    title: `${document.title}`,
    closing: top?.closed ?? false,
  };
}

/**
 * The daemon may ask while the report is on its way, and must get the same one.
 * @param {CollectOnce} request
 */
export function collectOnce(request) {
  return (ownReport ??= collect(request));
}

/**
 * Has the coming input send its own report, which saves the daemon a round trip.
 * @param {ReportRequest} request
 */
function reportUnasked({ after, goOn }) {
  ownReport = null;
  afterEvent(after, () => {
    forgetAnswers();
    signal({ kind: 'report', report: collectOnce({ goOn }) });
  });
}
