// Calls to the relay. The key lasts as long as the tab, and travels only in a header.
const STORED = 'amqp-relay-key';
const TIMEOUT_MS = 60_000;
let rights = [];
let clockOffset = 0;

/** The time on the relay's clock, to about a second. */
export const relayTime = () => Date.now() + clockOffset;

export const key = {
  get: () => sessionStorage.getItem(STORED),
  set: (value) => sessionStorage.setItem(STORED, value),
  forget: () => sessionStorage.removeItem(STORED),
  may: (right) => rights.includes(right),
  readRights: async (signal) => { ({ rights } = await get('key', {}, signal)); },
};

/** A query is an object, or a list of pairs where a name may repeat. */
export const pairsOf = (query) => (query[Symbol.iterator] ? [...query] : Object.entries(query));

export const search = (query) => new URLSearchParams(pairsOf(query).filter(([, value]) => value != null)).toString();

/** Keeps the digits of numbers that a double would change, such as large integers and 1.0. */
export const parse = (text) => JSON.parse(text, (name, value, context) =>
  (typeof value === 'number' && context && context.source !== String(value) ? JSON.rawJSON(context.source) : value));

/** A successful response. Otherwise throws an error with the cause, and the status if there is one. */
export async function request(path, query, { headers, ...options }) {
  const response = await fetch(`${path}?${search(query)}`, {
    ...options,
    headers: { 'X-API-Key': key.get(), ...headers },
  }).catch((error) => {
    throw error.name === 'AbortError' ? error : new Error('The relay does not answer.');
  });
  // The header is cut to whole seconds, so a small difference means none.
  const offset = Date.parse(response.headers.get('Date')) - Date.now();
  clockOffset = Math.abs(offset) > 3000 ? offset : 0;
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(error ?? `The answer was ${response.status}.`), { status: response.status });
}

async function json(path, query, { signal, ...options }) {
  const limit = AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), signal].filter(Boolean));
  return parse(await (await request(path, query, { ...options, signal: limit })).text());
}

export const get = (path, query, signal) => json(path, query, { signal });

/** A call that takes as long as its selection is large, and so has no time limit. */
export const longCall = async (method, path, query, signal) => parse(await (await request(path, query, { method, signal })).text());

export const post = (path, body) => json(path, {}, { method: 'POST', body: JSON.stringify(body) });

/** A change whose answer is lost may have been made. */
export function withUnknownOutcome(error) {
  throw error.status ? error : new Error('No answer came, so it is not known whether the relay did it.');
}

export const send = (method, path, query = {}) => json(path, query, { method }).catch(withUnknownOutcome);

export async function command(method, params) {
  const { result, error } = await post('rpc', { jsonrpc: '2.0', id: 1, method, params }).catch(withUnknownOutcome);
  if (error) throw new Error(error.message);
  return result;
}

export const pause = (ms) => new Promise((resolve) => { setTimeout(resolve, ms); });
