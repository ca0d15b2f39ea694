// The options of `find` as a form. A selection is the URLSearchParams of the page's address.
import { get, search } from './api.js';
import { databaseChoice } from './database-choice.js';
import { el } from './dom.js';
import { toInstant, toLocal, ZONE } from './local-time.js';
import { field, input, notice } from './parts.js';
import { go } from './places.js';

export const messagesLink = (selection) => `#messages?${search(selection)}`;

/** A kind of field: how the address's value is shown, and how what is typed goes back there. */
const TEXT = { show: (value) => value, read: (typed) => typed.trim() };
const date = (isEnd) => ({ show: toLocal, read: (typed) => toInstant(typed, isEnd) });

const FIELDS = [
  { name: 'feed', label: 'Feed', kind: TEXT, repeats: true },
  { name: 'match', label: 'Pattern', kind: TEXT, repeats: true, hint: 'Adds its feeds to those named.', placeholder: 'orders.*' },
  { name: 'correlation_id', label: 'Correlation id', kind: TEXT },
  { name: 'message_id', label: 'Message id', kind: TEXT },
  { name: 'filter', label: 'Filter', kind: TEXT, hint: 'Paths start inside the body.', placeholder: 'kind=post&likes>10' },
  { name: 'where', label: 'Where', kind: TEXT, placeholder: 'double(body.total) > 100' },
  { name: 'since', label: `Since (${ZONE})`, kind: date(false), placeholder: '2026-12-30 14:00, or 2h' },
  { name: 'until', label: `Until (${ZONE})`, kind: date(true), placeholder: 'yesterday' },
];

/** A field that repeats has one box more than it has values. A value is kept exactly until its box is changed. */
function boxes({ name, label, kind, repeats, hint, placeholder }, selection) {
  const values = selection.getAll(name);
  return (repeats || !values.length ? [...values, null] : values).map((value, index) => {
    const box = input({ name: `${name}-${index}`, value: kind.show(value ?? ''), placeholder });
    const shown = box.value;
    return {
      node: field(index ? `${label} ${index + 1}` : label, box, index === 0 && hint),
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
    const { since, until } = Object.fromEntries(pairs);
    if (Date.parse(since) > Date.parse(until) && /T/.test(since) && /T/.test(until)) outcome.show('bad', 'Until is before Since.');
    else go(messagesLink(pairs));
  }

  const node = el('form', { class: 'card padded selection', role: 'search', submit },
    ...all.map((box) => box.node),
    field('Database', database.node),
    field('Order', order),
    outcome.node,
    el('div', { class: 'buttons' },
      el('a', { href: messagesLink({ db: db || null }), click: () => node.reset() }, 'Clear'),
      el('button', { class: 'primary' }, 'Search')));
  return { node, loadDatabases };
}
