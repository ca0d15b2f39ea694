import { get, pause } from './api.js';

const PERIOD_MS = 5000;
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
      await refresh();
      await pause(PERIOD_MS);
    }
  }

  repeat();
  return refresh;
}
