// The address of the Messages screen holds the search box's text, the other fields, and how the result is shown.
import { relayTime, search } from './api.js';
import { toInstant } from './local-time.js';
import { readSearch } from './search-text.js';

const OF_THE_PAGE = ['search', 'order', 'by', 'column'];
const AGO = /^(\d+)([smhd])$/;
const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export const messagesLink = (address) => `#messages?${search(address)}`;

/** The pairs with some names given other values. Null leaves a name out. */
export const replaced = (pairs, changes) => [
  ...[...pairs].filter(([name]) => !Object.hasOwn(changes, name)),
  ...Object.entries(changes).filter(([, value]) => value != null),
];

/**
 * Turns a date such as `2h` or `yesterday` into an instant, so that the list, the count and a republish all have the same
 * messages. The relay would read `2h` anew for each call, and a day in its own time zone.
 */
function fixed([name, value]) {
  if (name !== 'since' && name !== 'until') return [name, value];
  const [, amount, unit] = (name === 'since' && AGO.exec(value)) || [];
  const time = new Date(relayTime() - amount * UNIT_MS[unit]);
  return [name, Number.isNaN(+time) ? toInstant(value, name === 'until') : time.toISOString()];
}

/** The parameters that the relay takes for an address. Throws if the search box's text has a mistake. */
export function selectionOf(address) {
  const { pairs, words, filters, wheres } = readSearch(address.get('search') ?? '');
  const joined = (name, more, between, wrap = (text) => text) => {
    const all = [...address.getAll(name), ...more].filter(Boolean);
    return all.length > 1 ? all.map(wrap).join(between) : all[0];
  };
  const given = [...address].filter(([name]) => !OF_THE_PAGE.includes(name)).map(fixed);
  return new URLSearchParams(
    replaced([...given, ...pairs], {
      q: joined('q', words, ' '),
      filter: joined('filter', filters, '&'),
      where: joined('where', wheres, ' && ', (text) => `(${text})`),
    }),
  );
}
