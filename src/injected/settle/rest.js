// Waits for what an action has begun in this document: its timers, its animations and the changes that follow.
import { askPageWorld } from '../dom/page_world.js';
import { nextPaint, runsScripts, sleep } from '../dom/scrolling.js';
import { keptSearch } from '../dom/structure.js';
import { blameSuspects, isRestless, lastChange, watchChanges } from './restless.js';

/** What ends later than this is not waited for. */
const FOLLOWED_MS = 1050;
/** A timer may be cleared before it is due. */
const POLL_MS = 50;
/** How long changes with no known cause are waited for: on most pages, beside a fast timer, and in a foreign frame. */
const CHANGES_MS = { plain: 2000, rhythmic: 50, foreign: 250 };
/** A timer that goes on counts as work only if the DOM has changed this recently. */
const RECENT_MS = 300;
/** How long a page must be still that may go on in ways which cannot be followed; at first, and after a change. */
const BLIND_QUIET_MS = [50, 150];
/** Between two frames the timeline's time is an estimate, so an animation may seem to start before its cause. */
const FRAME_MS = 20;
const ONLY_COLOURS = /color|shadow|background|outline|filter|^(fill|stroke.*|offset|computedOffset|easing|composite)$/i;

/** The time on the document's timeline at which the action began. @type {number | null} */
let actionBegan = null;
let isWatching = false;
const searchUnseenWork = keptSearch();

/** @param {ShadowRoot[]} roots */
export function beginWatch(roots) {
  [isWatching, actionBegan] = [true, Number(document.timeline.currentTime)];
  askPageWorld(document, 'action');
  watchChanges('action', roots);
}

export function endWatch() {
  if (!isWatching) return;
  [isWatching, actionBegan] = [false, null];
  askPageWorld(document, 'rest');
  watchChanges('page');
}

/** Ends just after the page has drawn. */
export async function nextFrame() {
  await new Promise(requestAnimationFrame);
  await sleep(0);
}

/**
 * How long each animation has left that the action has begun, if it may change what can be read.
 * @param {ShadowRoot[]} roots
 */
function animationsLeft(roots) {
  return [document, ...roots]
    .flatMap(root => root.getAnimations())
    .flatMap(({ playState, startTime, effect, currentTime }) => {
      if (playState !== 'running' || !(effect instanceof KeyframeEffect) || effect.pseudoElement) return [];
      const { target } = effect;
      const isOwn = Number(startTime ?? Infinity) >= (actionBegan ?? 0) - FRAME_MS && target && !isRestless(target);
      const matters =
        isOwn &&
        (/\S/.test(target.textContent) || target.matches(':has(input, button, slot)')) &&
        effect.getKeyframes().some(frame => Object.keys(frame).some(property => !ONLY_COLOURS.test(property)));
      return matters ? [Number(effect.getComputedTiming().endTime) - Number(currentTime)] : [];
    });
}

/** Reading a file or a database, and a refresh, take no timer. */
async function mayWorkUnseen() {
  if (searchUnseenWork('input[type=file], meta[http-equiv=refresh i]').length) return true;
  try {
    return (await indexedDB.databases()).length > 0;
  } catch {
    // A document with no origin of its own has none.
    return false;
  }
}

/**
 * False if the action's work goes on.
 * @param {ComeToRest} request
 * @param {ShadowRoot[]} roots
 */
export async function comeToRest({ quietMs, isBlind, follows }, roots) {
  if (!runsScripts()) return true;
  const [began, worksUnseen] = [performance.now(), follows && !isBlind && mayWorkUnseen()];
  let [workEnded, wasAnimated, deadline] = [began, false, began + FOLLOWED_MS];
  isWatching = true;
  watchChanges('action', roots);
  while (isWatching) {
    const round = performance.now();
    if (wasAnimated && window === top) {
      // An animation begins and ends only with a frame, which a busy machine may draw late.
      await Promise.race([nextFrame(), sleep(FOLLOWED_MS)]);
      deadline = Math.min(deadline + Math.max(performance.now() - round - POLL_MS, 0), began + 3 * FOLLOWED_MS);
    } else {
      // A frame that is out of view is never painted.
      await (follows ? nextPaint() : sleep(0));
    }
    await Promise.race([scheduler.postTask(() => {}, { priority: 'background' }), sleep(FOLLOWED_MS)]);
    isBlind ||= await worksUnseen;
    const timers = /** @type {PageTimers | null} */ (askPageWorld(document, 'timers'));
    const time = performance.now();
    // A timer that fell due during this round may have left work for the next.
    const own = follows ? (timers?.own ?? []).filter(({ due }) => time + due > round) : [];
    const animations = follows ? animationsLeft(roots).filter(ms => time + ms <= deadline) : [];
    // The page hears of an animation's end only in the next frame.
    const left = [...own.map(timer => timer.due), ...animations, ...(wasAnimated ? [0] : [])];
    wasAnimated = animations.length > 0;
    const awaited = left.filter(ms => time + Math.max(ms, 0) <= deadline);
    if (awaited.length) {
      watchChanges('action');
      await sleep(
        Math.min(
          awaited.reduce((a, b) => Math.max(a, b)),
          POLL_MS,
        ),
      );
      workEnded = performance.now();
      continue;
    }
    if (own.some(timer => timer.isSteady) && time - lastChange() < RECENT_MS) return false;

    const quiet = Math.max(quietMs, isBlind ? BLIND_QUIET_MS[Number(lastChange() > began)] : 0);
    const stillFor = time - Math.max(lastChange(), began);
    if (lastChange() < round && stillFor >= quiet) return true;
    watchChanges('unknown');
    const most = timers?.hasRhythm ? CHANGES_MS.rhythmic + quietMs : CHANGES_MS[follows ? 'plain' : 'foreign'];
    if (time - workEnded > most) {
      blameSuspects();
      return timers?.hasRhythm ?? false;
    }
    if (stillFor < quiet || !follows) await sleep(Math.min(Math.max(quiet - stillFor, 10), POLL_MS));
  }
  return false;
}
