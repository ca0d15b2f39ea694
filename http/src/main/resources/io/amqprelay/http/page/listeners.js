import { key } from './api.js';
import { chart } from './chart.js';
import { el, fill } from './dom.js';
import { count, perSecond } from './format.js';
import { listenerLink } from './listener.js';
import { askToAdd } from './listener-form.js';
import { emptyUnlessUnknown, heading, notice, state } from './parts.js';
import { listenerKey } from './status.js';
import { table } from './table.js';

const counted = (label, name) => ({ label, kind: 'number', cell: (listener) => count(listener[name]) });

function summary({ listeners: all, rates }) {
  const sum = (name) =>
    count(all.some((each) => each[name] == null) ? null : all.reduce((total, each) => total + each[name], 0));
  const total = (label, value) => el('div', {}, el('dt', {}, label), el('dd', {}, value));
  return [
    el('dl', { class: 'totals' },
      total('Storing', perSecond(rates.at(-1))),
      total('Backlog', sum('backlog')),
      total('Stored', sum('stored')),
      total('Rejected', sum('rejected'))),
    el('div', { class: 'history' },
      chart(rates),
      el('small', {}, el('span', {}, 'Last two minutes'), el('span', {}, `Peak ${perSecond(Math.max(0, ...rates))}`))),
  ];
}

export function listeners() {
  const outcome = notice();
  const totals = el('section', { class: 'card', 'aria-label': 'All listeners', hidden: true });
  const none = emptyUnlessUnknown('No listeners yet', 'A listener stores the messages of one queue. Add one to begin.');
  const rows = table({
    key: listenerKey,
    whenEmpty: none.node,
    columns: [
      {
        label: 'Listener',
        cell: ({ id, queue, error, warnings = [] }) => [
          el('a', { href: listenerLink({ id, queue }) }, id),
          el('small', {}, queue),
          error && el('small', { class: 'bad' }, error),
          ...warnings.map((warning) => el('small', {}, `Warning: ${warning}`)),
        ],
      },
      { label: 'State', cell: (listener) => state(listener.state) },
      {
        label: 'Rate',
        kind: 'number',
        cell: ({ rates }) => el('div', { class: 'rate' }, chart(rates), el('span', {}, perSecond(rates.at(-1)))),
      },
      counted('Backlog', 'backlog'),
      counted('Stored', 'stored'),
      counted('Repeated', 'repeated'),
      counted('Filtered', 'filtered'),
      counted('Rejected', 'rejected'),
    ],
  });

  return {
    nodes: [
      heading('Listeners', 'From RabbitMQ’s queues into CouchDB.',
        key.may('admin') && el('button', { class: 'primary', click: () => askToAdd(outcome) }, 'Add listener')),
      outcome.node,
      totals,
      rows.node,
    ],
    showStatus(status) {
      totals.hidden = status.listeners.length === 0;
      fill(totals, ...summary(status));
      none.showStatus(status);
      rows.show(status.listeners);
    },
  };
}
