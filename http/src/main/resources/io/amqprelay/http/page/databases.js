// The databases that hold messages, with their indexes and their retention.
import { el, fill } from './dom.js';
import { bytes, count, moment } from './format.js';
import { empty, heading, notice, state } from './parts.js';
import { poll } from './poll.js';
import { table } from './table.js';

/** Retention deletes whole periods, so a message stays on disk for a while after `keep` has hidden it. */
function hiddenText(keep, { databases: all = [], totals = [] }, db) {
  const total = totals.find((each) => each.db === db);
  if (!keep || !total) return null;
  if (total['hidden-bytes'] == null) return 'How many older messages are hidden and still on disk is not known.';
  const hidden = all.filter((each) => each.db === db).reduce((sum, each) => sum + each['hidden-messages'], 0);
  const projected = total['projected-bytes'] == null ? '' : ` At the present rate it will come to ${bytes(total['projected-bytes'])}.`;
  return `Older messages are hidden until they are deleted: ${count(hidden)} now, about ${bytes(total['hidden-bytes'])} of its ${bytes(total.bytes)}.${projected}`;
}

function rule({ db, keep, period, shorter, error }, listing) {
  const hidden = hiddenText(keep, listing, db);
  return [
    el('p', {}, `${db} keeps messages ${keep ? `for ${keep}` : 'for ever'}${period ? `, in periods of ${period}` : ''}.`),
    hidden && el('p', { class: 'muted' }, hidden),
    shorter && el('p', { class: 'warn' },
      `From ${moment(shorter.from)} it keeps them for ${shorter.keep}, which drops ${shorter.drops.join(', ') || 'no period yet'}.`),
    error && el('p', { class: 'bad' }, error),
  ];
}

/** The relay gives one state for a database and its periods together. */
function indexText({ name, db }, index) {
  if (!index) return '–';
  if (name !== db) return el('small', {}, `counted with ${db}`);
  const lag = index.behind == null ? null : `${count(index.behind)} changes behind`;
  return [state(index.state), el('small', { class: index.error && 'bad' }, index.error ?? lag)];
}

export function databases({ signal }) {
  const outcome = notice();
  const rules = el('div');
  let indexes = [];
  let retention = [];
  let listing = {};
  const showRules = () => fill(rules, ...retention.flatMap((each) => rule(each, listing)));
  const rows = table({
    key: ({ name }) => name,
    whenEmpty: empty('No databases', 'A relay creates the message database when it starts.'),
    columns: [
      { label: 'Database', cell: ({ name, start, end }) => [name, start && el('small', {}, `${moment(start)} to ${moment(end)}`)] },
      { label: 'Messages', kind: 'number', cell: ({ messages }) => count(messages) },
      { label: 'Hidden by keep', kind: 'number', cell: (each) => count(each['hidden-messages']) },
      { label: 'Size', kind: 'number', cell: (each) => bytes(each.bytes) },
      { label: 'Index', cell: (each) => indexText(each, indexes.find(({ db }) => db === each.db)) },
      { label: 'Expires', cell: ({ expires }) => (expires ? moment(expires) : 'never') },
    ],
  });

  poll('databases', signal, outcome, {
    show(answer) {
      listing = answer;
      rows.show(answer.databases);
      showRules();
    },
    markStale: rows.markStale,
  });
  return {
    nodes: [heading('Databases', 'Where messages are stored, and for how long.'), outcome.node, rules, rows.node],
    showStatus(status) {
      ({ indexes, retention = [] } = status);
      rows.updateCells();
      showRules();
    },
  };
}
