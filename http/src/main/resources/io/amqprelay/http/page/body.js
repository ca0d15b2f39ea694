// A message's body: its size, its start, and its download.
import { request } from './api.js';
import { button, el, fill } from './dom.js';
import { bytes, count } from './format.js';
import { notice } from './parts.js';

const SHOWN = 100_000;
const EXTENSIONS = { json: 'json', text: 'txt' };

/** Text for a `pre`, with a note if it is cut. */
export const excerpt = (text, isCut = text.length > SHOWN) => [
  el('pre', { tabindex: 0 }, text.slice(0, SHOWN)),
  isCut && el('small', {}, `Only the first ${count(Math.min(text.length, SHOWN))} characters are shown.`),
];

export function downloadButton(path, query, name, outcome) {
  return button({}, 'Download', async () => {
    try {
      const href = URL.createObjectURL(await (await request(path, query, {})).blob());
      el('a', { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
      outcome.clear();
    } catch (error) {
      outcome.fail(error);
    }
  });
}

/** The body as text; `original` has the digits that CouchDB would change. Undefined if it is not in the document. */
export function bodyText({ format, body, original }, indent) {
  if (body === undefined) return undefined;
  return original ?? (format === 'json' ? JSON.stringify(body, null, indent) : body);
}

export function bodySize(message) {
  const text = bodyText(message);
  if (text === undefined) return message._attachments?.body?.length;
  return message.format === 'base64' ? atob(text).length : new Blob([text]).size;
}

async function startOfAttachment(path, query) {
  const reader = (await request(path, query, {})).body.pipeThrough(new TextDecoderStream()).getReader();
  let text = '';
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    text += chunk.value;
    if (text.length > SHOWN) await reader.cancel();
  }
  return /[\0\ufffd]/.test(text.slice(0, SHOWN)) ? [el('small', {}, 'It is not UTF-8 text, so it has no preview.')] : excerpt(text);
}

export function bodyView(message, db) {
  const size = bodySize(message);
  if (size === undefined) return el('small', {}, 'The body was not kept.');
  const path = `messages/${encodeURIComponent(message._id)}/body`;
  const outcome = notice();
  const start = el('div');
  const text = bodyText(message, 2);
  if (text === undefined) startOfAttachment(path, { db, stored: true }).then((nodes) => fill(start, ...nodes), outcome.fail);
  else fill(start, ...excerpt(text));
  return el('div', { class: 'stack' },
    el('div', { class: 'heading' },
      el('h2', {}, `Body, ${bytes(size)}${message.format === 'base64' ? ', in base64' : ''}`),
      downloadButton(path, { db }, `${message._id}.${EXTENSIONS[message.format] ?? 'bin'}`, outcome)),
    outcome.node,
    start);
}
