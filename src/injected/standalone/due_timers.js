// Knows the timers that a page or a worker has set, so that moving the clock on can fire those that fall due.
import { follow } from './follow.js';

/**
 * @typedef {{callback: Function, given: unknown[], delay: number, repeats: boolean, setAt: number, due: number,
 *   handle?: number}} Timer It has a handle once it has been taken over from the browser.
 * @typedef {(ms: number, frozenMs: number, onTime: (passedMs: number) => void) => Promise<boolean>} FireDue The date
 *   has stood still for the last `frozenMs`, which therefore do not count. It tells whether it had to skip turns.
 */

const KEY = Symbol.for('browserd.timers');
const MOST_FIRED = 10_000;
/** The browser may have fired a timer that is due this soon. */
const IMMINENT_MS = 2;
const LONGEST_PAUSE_MS = 20;

if (!(KEY in globalThis)) Object.defineProperty(globalThis, KEY, { value: followTimers() });

/** @type {FireDue} */
export const fireDue = (...given) => Reflect.get(globalThis, KEY)(...given);

/** @returns {FireDue} */
function followTimers() {
  // A worker that has yet to start gets these later, on its prototype.
  for (const name of ['setTimeout', 'setInterval', 'clearTimeout', 'clearInterval']) {
    const later = (/** @type {unknown[]} */ ...given) => Object.getPrototypeOf(self)[name].apply(self, given);
    if (!(name in self)) Reflect.set(self, name, later);
  }
  // The page may replace these later.
  const [set, clear] = [setTimeout.bind(globalThis), clearTimeout.bind(globalThis)];
  const [now, tasks] = [performance.now.bind(performance), globalThis.scheduler];
  /** @type {Map<number, Timer>} */
  const timers = new Map();
  let pruneAt = 64;
  /** The time that the clock has been moved to, while it is being moved. @type {number | null} */
  let moved = null;

  /**
   * @param {any} id
   * @param {any[]} given
   * @param {boolean} repeats
   */
  function note(id, [callback, wanted, ...given], repeats) {
    if (typeof callback !== 'function') return;
    const delay = Math.max(typeof wanted === 'object' ? 0 : wanted | 0, 1);
    const setAt = moved ?? now();
    timers.set(id, {
      callback,
      given,
      delay,
      repeats,
      setAt,
      due: setAt + delay,
      handle: moved === null ? undefined : id,
    });
    if (moved !== null) clear(id);
    else if (timers.size > pruneAt) prune(now());
  }

  /** @param {number} time */
  function prune(time) {
    for (const [id, timer] of timers) if (!timer.repeats && !timer.handle && timer.due <= time) timers.delete(id);
    pruneAt = 64 + 2 * timers.size;
  }

  /** @param {any} id */
  function forget(id) {
    clear(timers.get(+id)?.handle);
    timers.delete(+id);
  }

  /**
   * @param {number} id
   * @param {Timer} timer
   * @param {number} time
   */
  function fire(id, timer, time) {
    if (timer.repeats) timer.due = time + timer.delay;
    else timers.delete(id);
    try {
      timer.callback.apply(globalThis, timer.given);
    } catch (error) {
      reportError(error);
    }
  }

  /**
   * @param {number} id
   * @param {Timer} timer
   * @param {number} time
   */
  function schedule(id, timer, time) {
    timer.setAt = time;
    timer.handle = set(() => {
      const firedAt = now();
      fire(id, timer, firedAt);
      if (timers.has(id)) schedule(id, timer, firedAt);
    }, timer.due - now());
  }

  /** Lets the page finish what a timer has begun, such as a render that sets the next one. */
  const pause = () =>
    new Promise(resume => {
      set(resume, LONGEST_PAUSE_MS);
      (tasks ?? scheduler).postTask(() => resume(null), { priority: 'background' });
    });

  for (const [name, repeats] of /** @type {const} */ ([
    ['setTimeout', false],
    ['setInterval', true],
  ]))
    follow(globalThis, name, (id, given) => note(id, given, repeats));
  for (const name of ['clearTimeout', 'clearInterval']) follow(globalThis, name, (_, [id]) => forget(id));

  return async (ms, frozenMs, onTime) => {
    const frozenAt = frozenMs ? now() - frozenMs : Infinity;
    await new Promise(resume => set(resume, IMMINENT_MS));
    // With whole numbers, a timer that is due just at the end is not missed by a rounding.
    const start = Math.floor(now());
    const end = start + ms;
    prune(start + IMMINENT_MS);
    for (const [id, timer] of timers) {
      clear(timer.handle ?? id);
      if (timer.repeats && timer.due < start) {
        timer.due += Math.ceil((start - timer.due) / timer.delay) * timer.delay;
        timer.setAt = timer.due - timer.delay;
      }
      timer.due = start + Math.round(timer.due - Math.min(start, Math.max(frozenAt, timer.setAt)));
    }
    moved = start;
    let fired = 0;
    for (; fired < MOST_FIRED; fired++) {
      await pause();
      let first = null;
      for (const entry of timers) if (entry[1].due <= end && (!first || entry[1].due < first[1].due)) first = entry;
      if (!first) break;
      moved = Math.max(moved, first[1].due);
      onTime(moved - start);
      fire(...first, moved);
    }
    moved = end;
    onTime(ms);
    const skipped = [...timers].filter(([, timer]) => timer.due <= end);
    for (const [id, timer] of skipped) if (timers.has(id)) fire(id, timer, end);
    moved = null;
    for (const [id, timer] of timers) {
      const time = now();
      timer.due += time - end;
      schedule(id, timer, time);
    }
    return skipped.length > 0;
  };
}
