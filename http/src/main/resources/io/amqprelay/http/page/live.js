// Tells when a selection may have new messages. It uses fetch, since EventSource cannot send the key's header.
import { pause, request } from './api.js';

const RETRY_MS = 2000;
const POLL_MS = 5000;
/** The relay sends an event every 3 s, so a stream that is silent for this long has been cut. */
const SILENCE_MS = 10_000;
/** A browser has six connections to a host for all of its tabs, and other requests need some. */
const STREAM_LOCKS = ['live-1', 'live-2', 'live-3'];

async function readStream(query, signal, { changed, showState }) {
  const ended = new AbortController();
  let timer;
  const restartTimer = () => {
    clearTimeout(timer);
    timer = setTimeout(() => ended.abort(new Error('The stream is silent.')), SILENCE_MS);
  };
  try {
    restartTimer();
    const response = await request('messages/live', query, { signal: AbortSignal.any([signal, ended.signal]) });
    showState('live');
    // Whatever was stored before the stream opened is in the next read.
    changed(-Infinity);
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = '';
    for (let chunk = await reader.read(); !chunk.done && !document.hidden; chunk = await reader.read()) {
      restartTimer();
      const lines = chunk.value.split('\n');
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop();
      for (const line of lines) {
        if (line.startsWith('data:')) changed(Date.parse(JSON.parse(line.slice(5)).received) || -Infinity);
      }
    }
  } finally {
    clearTimeout(timer);
    ended.abort();
  }
}

/** Runs `work` unless other tabs hold all the locks, and says whether it ran. Plain HTTP to another host has no locks. */
async function withStreamLock(work) {
  if (!navigator.locks) return work().then(() => true);
  for (const name of STREAM_LOCKS) {
    if (await navigator.locks.request(name, { ifAvailable: true }, (lock) => lock && work().then(() => true))) return true;
  }
  return false;
}

/**
 * Calls `changed(time)` and `onState(name, error)` until the signal ends. A hidden tab holds no stream.
 * The time is when the new message was received, or -Infinity if messages of any time may have been missed.
 */
export async function follow(query, signal, { changed, onState }) {
  const showState = (name, error) => signal.aborted || onState(name, error);
  while (!signal.aborted) {
    try {
      if (!document.hidden && !await withStreamLock(() => readStream(query, signal, { changed, showState }))) {
        showState('polling');
        changed(-Infinity);
        await pause(POLL_MS);
        continue;
      }
    } catch (error) {
      if (error.status < 500) {
        showState('failed', error);
        return;
      }
    }
    showState('waiting');
    await pause(RETRY_MS);
  }
}
