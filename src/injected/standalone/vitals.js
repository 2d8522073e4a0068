import { innerTextOf } from '../visible/prose.js';

/**
 * @typedef {object} Interactions
 * @property {Map<number, number>} longest The durations of the ten slowest, by id.
 * @property {number} owed When the latest input came that was slow enough for Chrome to report.
 * @property {number} reported When the latest reported interaction ended.
 * @property {() => void} flush
 */

/**
 * The title and the vitals so far, as JSON. It waits for nothing, and leaves nothing behind unless `thorough`.
 * @param {boolean} thorough Also follow interactions from now on, and say whether Chrome has more to report.
 */
export function readVitals(thorough) {
  /** @param {string} type @returns {any[]} */
  const buffered = type => {
    const observer = new PerformanceObserver(() => {});
    observer.observe({ type, buffered: true });
    const entries = observer.takeRecords();
    observer.disconnect();
    return entries;
  };
  const load = /** @type {PerformanceNavigationTiming | undefined} */ (performance.getEntriesByType('navigation')[0]);
  const fcp = performance.getEntriesByName('first-contentful-paint', 'paint')[0]?.startTime;
  let largest, cls, inp, pending;
  if (fcp) {
    largest = buffered('largest-contentful-paint').pop();
    // The worst burst of shifts: one ends after a pause of 1 s, or after 5 s.
    let [began, last, sum] = [-Infinity, -Infinity, 0];
    cls = 0;
    for (const { startTime, value, hadRecentInput } of buffered('layout-shift')) {
      if (hadRecentInput) continue;
      if (startTime - last >= 1000 || startTime - began >= 5000) [began, sum] = [startTime, 0];
      last = startTime;
      cls = Math.max(cls, (sum += value));
    }
  }
  if (thorough) {
    const scope = /** @type {{browserdInteractions?: Interactions}} */ (globalThis);
    const seen = (scope.browserdInteractions ??= followInteractions());
    seen.flush();
    // The slowest, but for one outlier in every fifty.
    const durations = [...seen.longest.values()].sort((a, b) => b - a);
    const outliers = Math.floor(/** @type {any} */ (performance.interactionCount ?? 0) / 50);
    inp = durations[Math.min(outliers, durations.length - 1)];
    const reportIsDue = seen.owed > seen.reported && performance.now() - seen.owed < 10000;
    pending =
      reportIsDue || (!fcp && Boolean(document.images.length || (document.body && innerTextOf(document.body).trim())));
  }
  return JSON.stringify({
    title: `${document.title}`.toWellFormed(),
    url: load?.name.slice(0, 4000),
    ttfb: load?.responseStart || undefined,
    dom_content_loaded: load?.domContentLoadedEventEnd || undefined,
    load: load?.loadEventEnd || undefined,
    lcp: largest?.startTime,
    lcp_area: largest?.size,
    fcp,
    cls,
    inp,
    pending,
  });

  function followInteractions() {
    /** @param {any[]} entries */
    const note = entries => {
      for (const { interactionId, entryType, startTime, duration } of entries) {
        if (!interactionId && entryType !== 'first-input') continue;
        seen.reported = Math.max(seen.reported, startTime + duration + 8);
        seen.longest.set(interactionId, Math.max(duration, seen.longest.get(interactionId) ?? 0));
      }
      seen.longest = new Map([...seen.longest].sort((a, b) => b[1] - a[1]).slice(0, 10));
    };
    const observer = new PerformanceObserver(list => note(list.getEntries()));
    /** @type {Interactions} */
    const seen = { longest: new Map(), owed: 0, reported: 0, flush: () => note(observer.takeRecords()) };
    observer.observe(/** @type {PerformanceObserverInit} */ ({ type: 'event', buffered: true, durationThreshold: 16 }));
    observer.observe({ type: 'first-input', buffered: true });
    // Chrome reports an interaction only once its frame is on screen, and after the first only a slow one.
    for (const type of ['pointerdown', 'pointerup', 'keydown', 'keyup']) {
      addEventListener(
        type,
        ({ isTrusted, timeStamp }) =>
          requestAnimationFrame(() => {
            if (isTrusted && (!seen.longest.size || performance.now() - timeStamp > 24)) seen.owed = timeStamp;
          }),
        true,
      );
    }
    return seen;
  }
}
