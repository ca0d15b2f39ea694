// The search box, the time range, and the other options of `find`, which fold away.
import { get } from './api.js';
import { databaseChoice } from './database-choice.js';
import { el } from './dom.js';
import { feedName, shortened, visibleName } from './format.js';
import { toInstant, toLocal, ZONE } from './local-time.js';
import { messagesLink } from './message-address.js';
import { field, input, notice } from './parts.js';
import { go } from './places.js';

/** A kind of field: how the address's value is shown, and how what is typed goes back there. */
const TEXT = { show: (value) => value, read: (typed) => typed.trim() };
const date = (isEnd) => ({ show: toLocal, read: (typed) => toInstant(typed, isEnd) });

const FIELDS = [
  { name: 'since', label: 'Since', zone: ZONE, kind: date(false), placeholder: '2026-12-30 14:00, or 2h' },
  { name: 'until', label: 'Until', zone: ZONE, kind: date(true), placeholder: 'yesterday' },
  { name: 'feed', label: 'Feed', kind: TEXT, repeats: true },
  { name: 'match', label: 'Pattern', kind: TEXT, repeats: true, hint: 'Adds its feeds to those named.', placeholder: 'orders.*' },
  { name: 'correlation_id', label: 'Correlation id', kind: TEXT },
  { name: 'message_id', label: 'Message id', kind: TEXT },
  { name: 'value', label: 'Value', kind: TEXT, hint: 'The whole value of any field.' },
  { name: 'filter', label: 'Filter', kind: TEXT, hint: 'Paths start inside the body.', placeholder: 'kind=post&likes>10' },
  { name: 'where', label: 'Where', kind: TEXT, hint: 'A CEL expression.', placeholder: 'double(body.total) > 100' },
];

const LABELS = new Map([...FIELDS.map(({ name, label }) => [name, label]), ['db', 'Database'], ['q', 'Words'], ['id', 'Document']]);
const RANGES = new Map([
  ['', 'All time'], ['15m', 'Last 15 minutes'], ['1h', 'Last hour'], ['6h', 'Last 6 hours'],
  ['24h', 'Last 24 hours'], ['7d', 'Last 7 days'], ['30d', 'Last 30 days'],
]);
const CUSTOM = 'custom';
const EXAMPLES = [
  ['4711 "card declined"', 'words and phrases, anywhere'],
  ['status=failed total>100', 'fields of the body; also != and name=jo*'],
  ['feed=orders.* headers.tenant=eu', 'feeds, routing_key, headers and properties'],
];

/** A search makes the form anew. This is the control that had the focus in the form before, and gets it again. */
let focused = null;

/** A field that repeats has one box more than it has values. A value is kept exactly until its box is changed. */
function boxes({ name, label, zone, kind, repeats, hint, placeholder }, address) {
  const values = address.getAll(name);
  return (repeats || !values.length ? [...values, null] : values).map((value, index) => {
    const box = input({ name: `${name}-${index}`, value: kind.show(value ?? ''), placeholder });
    const shown = box.value;
    return {
      box,
      node: field(index ? `${label} ${index + 1}` : `${label}${zone ? ` (${zone})` : ''}`, box, index === 0 && hint),
      pair: () => [name, box.value === shown ? value : kind.read(box.value) || null],
    };
  });
}

/** What the folded fields hold, so that nothing narrows the list unseen. */
function chips(address, hasPreset) {
  const shown = [...address].filter(([name]) => LABELS.has(name) && !(hasPreset && name === 'since'));
  return shown.map(([name, value]) => {
    const text = { feed: feedName, since: toLocal, until: toLocal }[name] ?? visibleName;
    const click = () => go(messagesLink([...address].filter((pair) => pair[0] !== name || pair[1] !== value)));
    return el('button', { type: 'button', class: 'chip', click },
      el('span', { class: 'unseen' }, 'Remove '),
      el('span', { class: 'muted' }, `${LABELS.get(name)} `),
      shortened(text(value), 80));
  });
}

/** Gives the form, and `loadDatabases()`, which fills its choice of database unless that is done. */
export function selectionForm(address, signal) {
  const text = input({
    type: 'search', 'aria-label': 'Words and conditions', value: address.get('search'), enterkeyhint: 'search',
    placeholder: 'Words and conditions, such as: 4711 status=failed total>100',
  });
  const all = FIELDS.flatMap((each) => boxes(each, address));
  const [since, until] = ['since-0', 'until-0'].map((name) => all.find(({ box }) => box.name === name).box);
  const preset = !address.has('until') && RANGES.has(address.get('since') ?? '') ? address.get('since') ?? '' : CUSTOM;
  const range = el('select', { 'aria-label': 'Time range', change: chooseRange },
    ...[...RANGES, [CUSTOM, 'Custom range']].map(([value, label]) => el('option', { value, selected: value === preset }, label)));
  const db = address.get('db');
  const database = databaseChoice(db);
  const order = el('select', { name: 'order' },
    ...[['', 'Automatic'], ['newest', 'Newest first'], ['oldest', 'Oldest first']].map(([value, label]) =>
      el('option', { value, selected: value === address.get('order')?.toLowerCase() }, label)));
  const outcome = notice();
  const more = el('button', { type: 'button', 'aria-expanded': 'false', click: () => unfold(folded.hidden) }, 'More');
  const folded = el('div', { class: 'card padded selection', hidden: true },
    el('dl', { class: 'examples' }, ...EXAMPLES.flatMap(([example, meaning]) => [el('dt', {}, el('code', {}, example)), el('dd', {}, meaning)])),
    ...all.map((box) => box.node),
    field('Database', database.node),
    field('Order', order, 'Automatic: newest first, and a conversation oldest first.'),
    el('div', { class: 'buttons' }, el('a', { href: messagesLink({ db: db || null }), click: () => node.reset() }, 'Clear')));
  let isAsked = false;

  function unfold(isOpen) {
    folded.hidden = !isOpen;
    more.ariaExpanded = isOpen;
  }

  function chooseRange() {
    if (range.value === CUSTOM) {
      unfold(true);
      since.focus();
      return;
    }
    since.value = range.value;
    until.value = '';
    node.requestSubmit();
  }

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
    const pairs = [
      ['search', text.value.trim() || null],
      ...all.map(({ pair }) => pair()),
      ['db', database.value()],
      ['order', order.value || null],
      ...[...address].filter(([name]) => ['q', 'id', 'by', 'column'].includes(name)),
    ];
    const { since: start, until: end } = Object.fromEntries(pairs);
    if (Date.parse(start) > Date.parse(end) && /T/.test(start) && /T/.test(end)) {
      outcome.show('bad', 'Until is before Since.');
      return;
    }
    // On a phone the keyboard would cover the result.
    focused = matchMedia('(pointer: fine)').matches && new Map([[text, 'text'], [range, 'range']]).get(document.activeElement);
    go(messagesLink(pairs));
  }

  const node = el('form', { class: 'search', role: 'search', submit },
    el('div', { class: 'search-bar' }, text, range, more, el('button', { class: 'primary' }, 'Search')),
    folded,
    el('div', { class: 'chips' }, ...chips(address, preset !== CUSTOM)),
    outcome.node);
  const toFocus = { text, range }[focused];
  focused = null;
  text.setSelectionRange(text.value.length, text.value.length);
  queueMicrotask(() => toFocus?.focus());
  return { node, loadDatabases };
}
