// The options of `find` as a form. A selection is the URLSearchParams of the page's address.
import { get } from './api.js';
import { databaseChoice } from './database-choice.js';
import { el } from './dom.js';
import { field, input, notice } from './parts.js';
import { go } from './places.js';

const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

export const messagesLink = (selection) => `#messages?${new URLSearchParams(selection)}`;

/** A kind of field: how the address's value is shown, and how what is typed goes back there. */
const TEXT = { show: (value) => value, read: (typed) => typed.trim() };
const NAME = { show: (value) => value, read: (typed) => typed };
const date = (addedMs) => ({
  attributes: { type: 'datetime-local', step: 1 },
  show(value) {
    const time = new Date(/T.*(Z|[+-]\d\d:\d\d)$/.test(value) ? value : NaN);
    return Number.isNaN(+time) ? '' : new Date(time - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
  },
  read: (typed) => typed && new Date(Date.parse(typed) + addedMs).toISOString(),
});

const FIELDS = [
  { name: 'feed', label: 'Feed', kind: NAME, repeats: true },
  { name: 'match', label: 'Pattern', kind: TEXT, repeats: true, placeholder: 'orders.*' },
  { name: 'correlation_id', label: 'Correlation id', kind: NAME },
  { name: 'message_id', label: 'Message id', kind: NAME },
  { name: 'filter', label: 'Filter', kind: TEXT, placeholder: 'kind=post&likes>10' },
  { name: 'where', label: 'Where', kind: TEXT, placeholder: 'double(body.total) > 100' },
  { name: 'since', label: `Since (${ZONE})`, kind: date(0) },
  { name: 'until', label: `Until (${ZONE})`, kind: date(999) },
];

/** A field that repeats has one box more than it has values. What a box cannot show is kept until it is changed. */
function boxes({ name, label, kind, repeats, placeholder }, selection) {
  const values = selection.getAll(name);
  return (repeats || !values.length ? [...values, null] : values).map((value, index) => {
    const box = input({ name: `${name}-${index}`, value: kind.show(value ?? ''), placeholder, ...kind.attributes });
    const shown = box.value;
    return {
      node: field(index ? `${label} ${index + 1}` : label, box, value && !shown && `Now: ${value}`),
      pair: () => [name, box.value === shown ? value : kind.read(box.value) || null],
    };
  });
}

export const isOldestFirst = (selection) => selection.get('order')?.toLowerCase() === 'oldest';

/** Gives the form, and `loadDatabases()`, which fills its choice of database unless that is done. */
export function selectionForm(selection, signal) {
  const all = FIELDS.flatMap((each) => boxes(each, selection));
  const db = selection.get('db');
  const database = databaseChoice(db);
  const order = el('select', { name: 'order' },
    el('option', { value: '' }, 'Newest first'),
    el('option', { value: 'oldest', selected: isOldestFirst(selection) }, 'Oldest first'));
  const outcome = notice();
  let isAsked = false;

  async function loadDatabases() {
    if (isAsked) return;
    isAsked = true;
    try {
      database.offer((await get('feeds', { limit: 1 }, signal)).dbs);
      outcome.clear();
    } catch (error) {
      isAsked = false;
      outcome.show('bad', `The databases are not known: ${error.message}`);
    }
  }

  function submit(event) {
    event.preventDefault();
    const pairs = [...all.map(({ pair }) => pair()), ['db', database.value()], ['order', order.value || null]];
    go(messagesLink(pairs.filter(([, value]) => value !== null)));
  }

  const node = el('form', { class: 'card padded selection', role: 'search', submit },
    ...all.map((box) => box.node),
    el('div', {}, field('Database', database.node), outcome.node),
    field('Order', order),
    el('div', { class: 'buttons' },
      el('a', { href: messagesLink(db ? { db } : {}) }, 'Clear'),
      el('button', { class: 'primary' }, 'Search')));
  return { node, loadDatabases };
}
