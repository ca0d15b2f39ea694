// Polls the relay's status, and keeps the last two minutes of each listener's rate.
import { get, key, pause } from './api.js';

const PERIOD_MS = 2000;
/** A relay gives its status within a second, whatever its servers do. */
const TIMEOUT_MS = 5000;
export const SAMPLES = 60;

/** A replaced listener keeps its id while its queue is drained. */
export const listenerKey = ({ id, queue }) => JSON.stringify([id, queue]);

/** Calls `show(status)`, where the status and each listener have gained `rates`, or `fail(error)`. */
export async function watchStatus(signal, show, fail) {
  let last = { at: 0, listeners: new Map(), rates: [] };
  const extended = (rates, rate) => [...rates, rate].slice(-SAMPLES);

  while (!signal.aborted) {
    try {
      const limit = AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]);
      // A relay that is started again may give the key other rights.
      const [status] = await Promise.all([get('status', {}, limit), key.readRights(limit)]);
      const at = performance.now();
      let total = 0;
      for (const listener of status.listeners) {
        const before = last.listeners.get(listenerKey(listener));
        // A restart sets the counts back to zero.
        const rate = before ? (Math.max(0, listener.stored - before.stored) * 1000) / (at - last.at) : 0;
        listener.rates = before ? extended(before.rates, rate) : [];
        total += rate;
      }
      status.rates = last.at ? extended(last.rates, total) : [];
      last = { at, rates: status.rates, listeners: new Map(status.listeners.map((each) => [listenerKey(each), each])) };
      show(status);
    } catch (error) {
      if (!signal.aborted) fail(error);
    }
    await pause(PERIOD_MS);
  }
}
