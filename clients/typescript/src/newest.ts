/**
 * Reads a stream as fast as it comes and keeps only the newest item, so that a slow loop sees no old frames.
 * The reading ends with `items`, so the caller must abort that.
 */
export async function* newest<T>(items: AsyncIterable<T>): AsyncGenerator<T, void> {
  const state: { latest: T[]; ended: boolean; wake?: () => void } = { latest: [], ended: false };
  const reading = (async () => {
    for await (const item of items) {
      state.latest = [item];
      state.wake?.();
    }
  })();
  const end = () => {
    state.ended = true;
    state.wake?.();
  };
  reading.then(end, end);
  while (state.latest.length > 0 || !state.ended) {
    if (state.latest.length > 0) yield* state.latest.splice(0);
    else await new Promise<void>((resolve) => (state.wake = resolve));
  }
  await reading;
}
