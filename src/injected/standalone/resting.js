// Runs in the page's own world. While its tab rests, what the page draws by script is drawn only once a second.

const TURN_MS = 1000;
/** The browser's own ids count from 1, and never come this far. */
let lastId = 2 ** 30;

// The page may replace these later.
const [later, cancel] = [setTimeout.bind(window), clearTimeout.bind(window)];
const [now, report] = [performance.now.bind(performance), reportError.bind(window)];
const { apply } = Reflect;

/** @type {Map<number, FrameRequestCallback>} */
const waiting = new Map();
let [isResting, timer] = [false, 0];

function takeTurn() {
  const time = now();
  cancel(timer);
  timer = 0;
  for (const [id, callback] of [...waiting]) {
    try {
      if (waiting.delete(id)) callback(time);
    } catch (error) {
      report(error);
    }
  }
}

window.requestAnimationFrame = new Proxy(window.requestAnimationFrame, {
  apply(native, self, given) {
    if (!isResting || typeof given[0] !== 'function') return apply(native, self, given);
    waiting.set(++lastId, given[0]);
    timer ||= later(takeTurn, TURN_MS);
    return lastId;
  },
});

window.cancelAnimationFrame = new Proxy(window.cancelAnimationFrame, {
  apply: (native, self, given) => (waiting.delete(given[0]) ? undefined : apply(native, self, given)),
});

/**
 * The page catches up at once, so that the action which wakes it reads nothing old.
 * @param {boolean} rests
 */
export function setResting(rests) {
  isResting = rests;
  if (!rests) takeTurn();
}
