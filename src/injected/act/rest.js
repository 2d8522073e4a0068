// Tells whether a page is too simple to have put off any work, so that settling need not wait for work that is not there.
// All worlds of a document number their timers and callbacks from the same counters, so a number that we have
// not had is one of the page's. A page that has used one may also use what has no number, and always gets its time.

/** How many timers, frame callbacks and idle callbacks we have asked for. */
const asked = { timers: 0, frames: 0, idles: 0 };

function hasEverScheduled() {
  const nothing = () => {};
  const [timer, frame, idle] = [setTimeout(nothing), requestAnimationFrame(nothing), requestIdleCallback(nothing)];
  clearTimeout(timer);
  cancelAnimationFrame(frame);
  cancelIdleCallback(idle);
  return timer !== ++asked.timers || frame !== ++asked.frames || idle !== ++asked.idles;
}

async function usesDatabases() {
  try {
    return (await indexedDB.databases()).length > 0;
  } catch {
    // A document with no origin of its own has none.
    return false;
  }
}

/** Ends just after the page has drawn. */
export async function nextFrame() {
  asked.frames++;
  await new Promise(requestAnimationFrame);
  asked.timers++;
  await new Promise(drawn => setTimeout(drawn));
}

/** Lets the page draw and run its queued tasks. True if it then has nothing more to come, as far as a script can tell. */
export async function finishesInOneFrame() {
  // Neither reading a file nor a refresh takes a timer.
  if (hasEverScheduled() || document.querySelector('input[type=file], meta[http-equiv=refresh i]')) return false;
  const databases = usesDatabases();
  await nextFrame();
  await scheduler.postTask(() => {}, { priority: 'background' });
  const ends = (/** @type {Animation} */ { playState, effect }) =>
    playState === 'running' && effect?.getComputedTiming().endTime !== Infinity;
  return !(await databases) && !hasEverScheduled() && !document.getAnimations().some(ends);
}
