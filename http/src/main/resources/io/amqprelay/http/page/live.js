// Server-sent events over fetch, since EventSource cannot send the key's header.
import { parse, pause, request } from './api.js';

const RETRY_MS = 2000;

/** The relay's events: at most one `id` and one `data` line each. */
async function* batches(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const blocks = (rest + chunk.value).split('\n\n');
    rest = blocks.pop();
    yield blocks.map((block) => Object.fromEntries(block.split('\n').map((line) => line.split(/: (.*)/s))));
  }
}

/** Follows a feed until the signal ends, and resumes after a break from where it was. */
export async function follow(path, query, signal, { opened, received, broke }) {
  let position;
  while (!signal.aborted) {
    try {
      const response = await request(path, query, { signal, headers: position && { 'Last-Event-ID': position } });
      opened({ resumed: position !== undefined });
      for await (const events of batches(response)) {
        received(events.filter(({ data }) => data).map(({ data }) => parse(data)));
        position = events.findLast(({ id }) => id)?.id ?? position;
      }
      throw new Error('The stream ended.');
    } catch (error) {
      if (signal.aborted) return;
      broke(error);
      if (error.status < 500) return;
    }
    await pause(RETRY_MS);
  }
}
