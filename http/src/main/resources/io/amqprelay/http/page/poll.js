import { get, pause } from './api.js';

const PERIOD_MS = 5000;
const LATE_MS = 5000;

/** Reads a route again and again. While that fails or is late, `outcome` says so and `markStale()` has been called. */
export async function poll(path, signal, outcome, { show, markStale }) {
  function fail(error) {
    outcome.fail(error);
    markStale();
  }

  while (!signal.aborted) {
    const late = setTimeout(() => fail(new Error('The relay’s answer is late.')), LATE_MS);
    try {
      show(await get(path, {}, signal));
      outcome.clear();
    } catch (error) {
      fail(error);
    }
    clearTimeout(late);
    await pause(PERIOD_MS);
  }
}
