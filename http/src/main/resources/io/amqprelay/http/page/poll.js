import { get, pause } from './api.js';

const PERIOD_MS = 5000;
/** A slow read rests as long as it took, up to this. */
const LONGEST_REST_MS = 30_000;
const LATE_MS = 5000;

/**
 * Reads a route, or calls a function that reads, again and again. While that fails or is late, `outcome` says so and
 * `markStale()` has been called. Gives a function that reads at once.
 */
export function poll(source, signal, outcome, { show, markStale }) {
  const read = typeof source === 'function' ? source : () => get(source, {}, signal);
  let reads = 0;

  function fail(error) {
    outcome.fail(error);
    markStale();
  }

  async function refresh() {
    const number = ++reads;
    const isLatest = () => number === reads;
    const late = setTimeout(() => isLatest() && fail(new Error('The relay’s answer is late.')), LATE_MS);
    try {
      const answer = await read();
      if (!isLatest()) return;
      show(answer);
      outcome.clear();
    } catch (error) {
      if (isLatest()) fail(error);
    } finally {
      clearTimeout(late);
    }
  }

  async function repeat() {
    while (!signal.aborted) {
      const start = performance.now();
      await refresh();
      await pause(Math.max(PERIOD_MS, Math.min(LONGEST_REST_MS, performance.now() - start)));
    }
  }

  repeat();
  return refresh;
}
