// Polls and reconnections.

import { ApiError } from './api.js';

const SHORTEST_PAUSE_MS = 100;

/** Does the work again and again, with a pause between, until the signal aborts.
 * @param {AbortSignal} signal @param {number} pauseMs @param {() => Promise<unknown>} work
 * @returns {() => void} Cuts the next pause short. */
export function repeat(signal, pauseMs, work) {
  let hurry = () => {};
  (async () => {
    while (!signal.aborted) {
      const hurried = new Promise(resolve => (hurry = () => resolve(null)));
      try {
        await work();
      } catch (error) {
        // The page shows the daemon's failures already, and a stream that breaks off is a TypeError.
        if (!signal.aborted && !(error instanceof ApiError)) console.warn(error);
      }
      await Promise.all([pause(SHORTEST_PAUSE_MS), Promise.race([hurried, pause(pauseMs)])]);
    }
  })();
  return () => hurry();
}

/** @param {number} ms */
const pause = ms => new Promise(resolve => setTimeout(resolve, ms));
