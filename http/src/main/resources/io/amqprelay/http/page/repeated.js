import { pause } from './api.js';

const RETRY_MS = 2000;
/** A slow read rests so many times as long as it took, so that an open tab never keeps the relay busy. */
const REST_FACTOR = 3;

/**
 * Gives a function that has `read` run: one at a time, and once more if it is called meanwhile.
 * With `{atOnce: true}`, for someone who is waiting, it skips the rest. A read whose failure may pass is tried again.
 */
export function repeated(read, { signal, restMs, longestRestMs = 600_000, fail }) {
  let isRunning = false;
  let isDue = false;
  let hurry = null;
  return async ({ atOnce } = {}) => {
    isDue = true;
    if (atOnce) hurry?.resolve();
    if (isRunning) return;
    isRunning = true;
    while (isDue && !signal.aborted) {
      isDue = false;
      hurry = Promise.withResolvers();
      const start = performance.now();
      try {
        await read();
        const rest = Math.max(restMs, REST_FACTOR * (performance.now() - start));
        await Promise.race([hurry.promise, pause(Math.min(rest, longestRestMs))]);
      } catch (error) {
        if (!signal.aborted) fail(error);
        isDue = !(error.status < 500);
        await pause(RETRY_MS);
      }
    }
    isRunning = false;
  };
}
