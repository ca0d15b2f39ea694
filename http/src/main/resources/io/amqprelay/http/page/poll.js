import { get, pause } from './api.js';

const PERIOD_MS = 5000;

/** Reads a route again and again for these tables, which are marked as stale while that fails. */
export async function poll(path, signal, outcome, tables, show) {
  while (!signal.aborted) {
    try {
      show(await get(path, {}, signal));
      outcome.clear();
    } catch (error) {
      outcome.fail(error);
      tables.forEach((each) => each.giveUp());
    }
    await pause(PERIOD_MS);
  }
}
