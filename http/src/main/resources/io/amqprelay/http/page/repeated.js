import { pause } from './api.js';

const RETRY_MS = 2000;
/** A slow read rests so many times as long as it took, so that an open tab never keeps the relay busy. */
const REST_FACTOR = 3;

/**
 * Gives a function that has `read` run: one at a time, and once more if it is called meanwhile.
 * A read whose failure may pass is tried again.
 */
export function repeated(read, { signal, restMs, fail }) {
  let isRunning = false;
  let isDue = false;
  return async () => {
    isDue = true;
    if (isRunning) return;
    isRunning = true;
    while (isDue && !signal.aborted) {
      isDue = false;
      const start = performance.now();
      try {
        await read();
        await pause(Math.max(restMs, REST_FACTOR * (performance.now() - start)));
      } catch (error) {
        if (!signal.aborted) fail(error);
        isDue = !(error.status < 500);
        await pause(RETRY_MS);
      }
    }
    isRunning = false;
  };
}
