// Runs in the page's own world, and tells settle/rest.js which of the page's timers an action has set.
// Only the functions that schedule are wrapped. The callbacks run as they would without us.
import { follow } from './follow.js';

/**
 * @typedef {{bornAt: number, setAt: number, due: number, length: number}} Series Timers with the same callback and
 *   delay, each set after the one before. One that was under way before an action is no work of that action.
 * @typedef {{key: string, series: Series, due: number, delay: number, repeats: boolean, byInput: boolean}} Timer
 */

const LONGEST_MS = 1100;
const FRAME_MS = 17;
const FAST_MS = 250;
/** A series of this length has a rhythm. */
const STEADY = 3;
/** A series that polls waits for a request between its timers. */
const PAUSE_MS = 1000;
const FRAME_PAUSE_MS = 40;

// The page may replace these later.
const { apply } = Reflect;
const { toString } = Function.prototype;
const now = performance.now.bind(performance);
const InputEvent = UIEvent;

/** @type {Map<unknown, Timer>} */
const timers = new Map();
/** @type {Map<string, Series>} */
const allSeries = new Map();
let pruneAt = 256;
/** @type {number | null} */
let actionBegan = null;

/** @param {number} time */
function prune(time) {
  for (const [id, timer] of timers) if (!timer.repeats && timer.due < time - FAST_MS) timers.delete(id);
  for (const [key, series] of allSeries) if (series.due < time - PAUSE_MS) allSeries.delete(key);
  pruneAt = 256 + 2 * timers.size;
}

/**
 * @param {Series} series
 * @param {number} time
 * @param {boolean} isFrame
 * @param {boolean} byInput
 */
function goesOn({ setAt, due, length }, time, isFrame, byInput) {
  if (actionBegan === null || setAt >= actionBegan) return time <= due + (isFrame ? FAST_MS : PAUSE_MS);
  if (length < STEADY) return !byInput && due >= actionBegan;
  return due + (isFrame || byInput ? FRAME_PAUSE_MS : PAUSE_MS) >= actionBegan;
}

/**
 * @param {unknown} id
 * @param {unknown} callback
 * @param {unknown} given The delay.
 * @param {'timeout' | 'interval' | 'frame'} kind
 */
function note(id, callback, given, kind) {
  const delay = (typeof given === 'number' || typeof given === 'string') && +given > 0 ? +given : 0;
  if (delay > LONGEST_MS) return;
  const source = typeof callback === 'function' ? apply(toString, callback, []) : '';
  const [key, time] = [`${kind} ${delay} ${source.length} ${source.slice(-60)}`, now()];
  const byInput = event instanceof InputEvent && event.isTrusted;
  let series = allSeries.get(key);
  if (!series || kind === 'interval' || !goesOn(series, time, kind === 'frame', byInput))
    allSeries.set(key, (series = { bornAt: time, setAt: time, due: 0, length: 0 }));
  if (time >= series.due - FRAME_MS / 2 || (kind === 'frame' && time > series.setAt + 4)) series.length++;
  [series.setAt, series.due] = [time, time + delay];
  timers.set(id, { key, series, due: series.due, delay, repeats: kind === 'interval', byInput });
  if (timers.size > pruneAt) prune(time);
}

/** @param {unknown} id */
function forget(id) {
  const timer = timers.get(id);
  // A debounce sets its timer again and again, and has no rhythm.
  if (timer && timer.due > now() && timer.series.length < STEADY) allSeries.delete(timer.key);
  timers.delete(id);
}

follow(window, 'setTimeout', (id, given) => note(id, given[0], given[1], 'timeout'));
follow(window, 'setInterval', (id, given) => note(id, given[0], given[1], 'interval'));
follow(window, 'clearTimeout', (_, given) => forget(given[0]));
follow(window, 'clearInterval', (_, given) => forget(given[0]));
follow(window, 'requestAnimationFrame', (_, given) => note({}, given[0], 0, 'frame'));
follow(window, 'requestIdleCallback', (_, given) => note({}, given[0], FRAME_MS, 'frame'));
follow(globalThis.Scheduler?.prototype, 'postTask', (_, given) => note({}, given[0], given[1]?.delay, 'timeout'));

/** @param {boolean} isUnderWay */
export function markAction(isUnderWay) {
  actionBegan = isUnderWay ? now() : null;
}

/**
 * Without an action, such as just after a load, every timer counts that has no rhythm.
 * @returns {PageTimers}
 */
export function describeTimers() {
  const time = now();
  prune(time);
  /** @type {PageTimers} */
  const described = { own: [], hasRhythm: false };
  for (const { series, due, delay, repeats, byInput } of timers.values()) {
    const isSteady = repeats || series.length >= STEADY;
    const isOwn = actionBegan === null ? !isSteady : series.bornAt >= actionBegan || (byInput && !isSteady);
    // A slow interval is a blinking caret or a clock, so only its first turn counts.
    const animates = isSteady && delay <= FAST_MS;
    if (isOwn) described.own.push({ due: repeats && animates ? time + delay : due, isSteady: animates });
    else described.hasRhythm ||= animates;
  }
  // The page may have moved its own clock.
  for (const timer of described.own) timer.due -= time;
  return described;
}
