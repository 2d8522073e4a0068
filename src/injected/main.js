// The calls that the daemon makes. They run in a document's isolated world, and src/page/bridge/calls.rs describes them.
import { noteSilentState, silentStateChanged, wakeOnChange } from './act/changes.js';
import { addPiece } from './act/choices.js';
import { dragStarted, watchForDrag } from './act/drag.js';
import { focusMovesOn } from './act/boxes.js';
import { enteredFields } from './act/guard.js';
import { pick, takePicker } from './act/pickers.js';
import { restoreView, saveView } from './act/view.js';
import { attempt, begin, collect, collectOnce, resume, setChosenFiles, survey } from './attempt.js';
import { forgetAnswers } from './dom/memo.js';
import { elementNumbered, numberOf } from './dom/nodes.js';
import { addOwner, childFrames } from './dom/owners.js';
import { mainPane } from './dom/scrolling.js';
import { mayHaveMadeClosedRoots, shadowRoots } from './dom/structure.js';
import { addClosedRoot, elementAt } from './dom/tree.js';
import { defineAliases } from './dom/unshadowed.js';
import { annotate } from './look/annotate.js';
import { selectorAtPoint, selectorOfNode } from './look/durable.js';
import { contentOf } from './look/flatten.js';
import { formsOf } from './look/forms.js';
import { findSuccessor } from './look/healing.js';
import { frameSelectors, listInteractive } from './look/interactive.js';
import { addListenedTo, learnListeners } from './look/listened.js';
import { listLocators } from './look/locators.js';
import { cornersOfAll, overridePage, readyToDraw } from './look/picture.js';
import { wholeValue } from './look/reads.js';
import { outline } from './look/scan.js';
import { tableOf } from './look/table_records.js';
import { records } from './look/records.js';
import { snapshot } from './look/snapshot.js';
import { Searched } from './select/engines.js';
import { relay } from './select/frames.js';
import { setResting } from './settle/idle.js';
import { listenForMessages } from './settle/messages.js';
import { beginWatch, comeToRest, nextFrame } from './settle/rest.js';
import { nextStep } from './widgets/routine.js';

defineAliases();

/** @param {number | null} node */
function elementOrPage(node) {
  return node === null ? document.documentElement : elementNumbered(node);
}

/** @type {Calls} */
const calls = {
  attempt,
  survey,
  begin,
  collect,
  collectOnce,
  resume,
  focusMovesOn: () => focusMovesOn(enteredFields().at(-1)),
  nextStep,
  relay,
  screenCorner: () => ({ x: visualViewport?.offsetLeft ?? 0, y: visualViewport?.offsetTop ?? 0 }),
  watchForDrag,
  dragStarted,
  sameElementPoint: ({ point, near }) => (elementAt(near) === elementAt(point) ? near : point),
  addPiece,
  setChosenFiles,
  cancelChooser: (_, input) => void input.dispatchEvent(new Event('cancel', { bubbles: true })),
  takePicker,
  pick,

  addOwner: ({ frame }, owner) => addOwner(frame, owner),
  addClosedRoot: (_, root) => addClosedRoot(root),
  addListenedTo: (_, element) => addListenedTo(element),
  learnListeners,
  mayHaveMadeClosedRoots,

  watchEverything() {
    const roots = shadowRoots();
    noteSilentState();
    wakeOnChange(roots);
    beginWatch(roots);
    listenForMessages(roots);
  },
  silentStateChanged,
  comeToRest: request => comeToRest(request, shadowRoots()),
  nextFrame,
  setResting,

  async outline(request) {
    const top = elementOrPage(request.node);
    return top && outline(top, request);
  },
  formsOf,
  async content(request) {
    const top = elementOrPage(request.node);
    return top && contentOf(top, request);
  },
  async table({ node, scrollMs }) {
    const top = elementNumbered(node);
    return top && tableOf(top, scrollMs);
  },
  async wholeValue({ node, scrollMs }) {
    const element = elementNumbered(node);
    return element && wholeValue(element, scrollMs);
  },
  pane() {
    const pane = mainPane();
    return pane && { node: numberOf(pane), top: pane.scrollTop, hidden: pane.scrollHeight - pane.clientHeight };
  },
  paneOverflow({ node }) {
    const pane = elementNumbered(node);
    return pane && pane.scrollHeight - pane.clientHeight;
  },
  scrollPane: ({ node, top }) => elementNumbered(node)?.scrollTo({ top, behavior: 'instant' }),
  records,
  listInteractive: request => listInteractive(new Searched(document), request),
  listLocators: ({ most }) => listLocators(new Searched(document), most),
  frameSelectors: ({ bySource }) => frameSelectors(new Searched(document), bySource),
  selectorOfNode,
  selectorAtPoint,
  findSuccessor,

  snapshot: () => snapshot(childFrames()),
  saveView,
  restoreView,
  annotate,
  cornersOfAll,
  readyToDraw,
  overridePage,
  highlight({ node, ms }) {
    const element = elementNumbered(node);
    if (element) globalThis.browserdOverlay?.highlight(element, ms);
    return element !== null;
  },
};

/** @type {Library} */
export function library(name, request, target) {
  forgetAnswers();
  return calls[name](request, target);
}
