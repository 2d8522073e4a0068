// The one way by which our scripts tell the daemon something unasked.

/** @param {Signal} message */
export function signal(message) {
  browserdSignal(JSON.stringify(message));
}
