// Tells whether a page has put off any work, so that settling need not wait for work that is not there.
// All worlds of a document number their timers and callbacks from the same counters, so a gap between two
// of our numbers is one of the page's.

let lastNumbers = [0, 0, 0];

/** Whether the page has asked to be called back since the last time that this was asked. */
export function hasScheduled() {
  const nothing = () => {};
  const [timer, frame, idle] = [setTimeout(nothing), requestAnimationFrame(nothing), requestIdleCallback(nothing)];
  clearTimeout(timer);
  cancelAnimationFrame(frame);
  cancelIdleCallback(idle);
  const before = lastNumbers;
  lastNumbers = [timer, frame, idle];
  return lastNumbers.some((number, kind) => number !== before[kind] + 1);
}

async function usesDatabases() {
  try {
    return (await indexedDB.databases()).length > 0;
  } catch {
    // A document with no origin of its own has none.
    return false;
  }
}

/** Lets the page draw and run its queued tasks. True if it then has nothing more to come, as far as a script can tell. */
export async function finishesInOneFrame() {
  if (hasScheduled()) return false;
  const databases = usesDatabases();
  await new Promise(drawn => lastNumbers[1] = requestAnimationFrame(drawn));
  await scheduler.postTask(() => {}, { priority: 'background' });
  const ends = (/** @type {Animation} */ { playState, effect }) => playState === 'running' && effect?.getComputedTiming().endTime !== Infinity;
  return !await databases && !hasScheduled() && !document.getAnimations().some(ends);
}
