// A message's body: its size, its start, and its download.
import { request } from './api.js';
import { hexDump, hexOf, indented, textOf } from './body-text.js';
import { button, el, fill } from './dom.js';
import { bytes, count, shortened } from './format.js';
import { notice } from './parts.js';

const SHOWN = 100_000;
const HEX_SHOWN = 16_384;
/** A body is read to its end to learn its size, unless it is larger than this. */
const MOST_READ = 16 << 20;
const PREVIEW = 280;
const EXTENSIONS = { json: 'json', text: 'txt' };

/** Text for a `pre`, with a note if it is cut. */
export const excerpt = (text, isCut = text.length > SHOWN) => [
  el('pre', { tabindex: 0 }, text.slice(0, SHOWN)),
  isCut && el('small', {}, `Only the first ${count(Math.min(text.length, SHOWN))} characters are shown.`),
];

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  el('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function downloadButton(path, query, name, outcome) {
  return button({}, 'Download', async () => {
    try {
      save(await (await request(path, query, {})).blob(), name);
      outcome.clear();
    } catch (error) {
      outcome.fail(error);
    }
  });
}

/** The body as text; `original` has the digits that CouchDB would change. Undefined if it is not in the document. */
function bodyText({ format, body, original }) {
  if (body === undefined) return undefined;
  return original ?? (format === 'json' ? JSON.stringify(body) : body);
}

/** One line for a list. `_preview` is the start of a JSON body as its sender spelled it. */
export function preview(message) {
  const text = message._preview ?? bodyText(message);
  if (text === undefined) return message._attachments?.body ? `(an attachment of ${bytes(message._attachments.body.length)})` : '(no body stored)';
  if (message.format !== 'base64') return shortened(text, PREVIEW) || '(empty)';
  return `(binary) ${hexOf(Uint8Array.from(atob(text.slice(0, 64)), (letter) => letter.charCodeAt(0)))}${text.length > 64 ? '…' : ''}`;
}

/** A body's first bytes, their text if they are text, and the size of all. */
async function readBody(path, query) {
  const reader = (await request(path, query, {})).body.getReader();
  const chunks = [];
  let size = 0;
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    // A character has at most four bytes.
    if (size < 4 * SHOWN) chunks.push(chunk.value);
    size += chunk.value.length;
    if (size > MOST_READ) await reader.cancel();
  }
  const start = new Uint8Array(await new Blob(chunks).arrayBuffer());
  const isCut = start.length < size;
  return { start, size, isCut, text: textOf(start, isCut) };
}

const sizeText = ({ size }) => (size > MOST_READ ? `over ${bytes(MOST_READ)}` : bytes(size));

/** The ways to show a body, by their labels. `readable` is its text: what was sent, or else that unpacked or decoded. */
function waysToShow(message, sent, readable) {
  const { text, isCut } = readable;
  const cutText = (whole) => excerpt(whole, isCut || whole.length > SHOWN);
  const isJson = message.format === 'json' || (/^\s*[[{]/.test(text) && /json/i.test(message.properties?.content_type));
  const ways = new Map();
  if (text !== null) ways.set(readable === sent ? 'Text' : 'Decoded', () => cutText(text));
  if (text !== null && isJson) ways.set('Indented', () => cutText(indented(text)));
  return ways.set('Hex', () => [
    el('pre', { class: 'hex', tabindex: 0 }, hexDump(sent.start.subarray(0, HEX_SHOWN))),
    sent.size > HEX_SHOWN && el('small', {}, `Only the first ${count(HEX_SHOWN)} bytes are shown.`),
  ]);
}

/** Whoever indents one body wants the next one indented too. */
let prefersIndented = false;

/** A stored message's body, from the bytes that the relay gives for it. */
export function bodyView(message, db) {
  if (message.body === undefined && !message._attachments?.body) return el('small', {}, 'The body was not kept.');
  const path = `messages/${encodeURIComponent(message._id)}/body`;
  const outcome = notice();
  const title = el('h2', {}, 'Body');
  const choices = el('div', { class: 'ways', role: 'group', 'aria-label': 'Show the body' });
  const shown = el('div', {}, el('small', {}, 'Loading…'));

  async function load() {
    const sent = await readBody(path, { db });
    const isDecoded = message.unpacked || message.sent_as?.format || (sent.text === null && /json|text/.test(message.format));
    const readable = isDecoded ? await readBody(path, { db, stored: true }) : sent;
    const ways = waysToShow(message, sent, readable);
    const choose = (label) => {
      for (const choice of choices.children) choice.ariaPressed = choice.textContent === label;
      fill(shown, ...ways.get(label)());
    };
    const click = ({ target }) => {
      prefersIndented = target.textContent === 'Indented';
      choose(target.textContent);
    };
    fill(title, `Body, ${sizeText(sent)}`, message.unpacked && ` (${sizeText(readable)} unpacked)`);
    choices.append(...[...ways.keys()].map((label) => el('button', { type: 'button', click }, label)));
    choose(prefersIndented && ways.has('Indented') ? 'Indented' : [...ways.keys()][0]);
  }

  load().catch((error) => {
    fill(shown);
    outcome.fail(error);
  });
  const isPlain = !message.unpacked && !message.sent_as?.format;
  const name = `${message._id}.${(isPlain && EXTENSIONS[message.format]) || 'bin'}`;
  return el('div', { class: 'stack body' },
    el('div', { class: 'heading' }, title, choices, downloadButton(path, { db }, name, outcome)),
    outcome.node,
    shown);
}
