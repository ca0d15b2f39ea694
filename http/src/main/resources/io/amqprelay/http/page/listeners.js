import { get, key } from './api.js';
import { chart } from './chart.js';
import { el, fill } from './dom.js';
import { count, perSecond } from './format.js';
import { listenerLink } from './listener.js';
import { askToAdd } from './listener-form.js';
import { emptyUnlessUnknown, heading, notice, state, totalList } from './parts.js';
import { listenerKey } from './status.js';
import { table } from './table.js';

const counted = (label, name) => ({ label, kind: 'number', cell: (listener) => count(listener[name]) });

function summary({ listeners: all, rates }) {
  const sum = (name) =>
    count(all.some((each) => each[name] == null) ? null : all.reduce((total, each) => total + each[name], 0));
  return [
    totalList([
      ['Storing', perSecond(rates.at(-1))],
      ['Backlog', sum('backlog')],
      ['Stored', sum('stored')],
      ['Rejected', sum('rejected')],
    ]),
    el('div', { class: 'history' },
      chart(rates),
      el('small', {}, el('span', {}, 'Last two minutes'), el('span', {}, `Peak ${perSecond(Math.max(0, ...rates))}`))),
  ];
}

/** A relay's status has only the queues that it reads itself, and the config document has all that are draining. */
function drainingElsewhere(draining, running) {
  const here = new Set(running.map(listenerKey));
  return draining
    .map(({ listener, queue }) => ({ id: listener.id, queue, state: 'draining', rates: [], elsewhere: true }))
    .filter((each) => !here.has(listenerKey(each)));
}

export function listeners({ signal }) {
  const outcome = notice();
  const failure = notice();
  let running = [];
  let draining = [];
  let reading = false;
  // The listener that the notice tells of, and whether a status has had it yet.
  let added = null;
  const totals = el('section', { class: 'card', 'aria-label': 'All listeners', hidden: true });
  const none = emptyUnlessUnknown('No listeners yet', 'A listener stores the messages of one queue. Add one to begin.');
  const rows = table({
    key: listenerKey,
    whenEmpty: none.node,
    columns: [
      {
        label: 'Listener',
        cell: ({ id, queue, error, elsewhere, warnings = [] }) => [
          el('a', { href: listenerLink({ id, queue }) }, id),
          el('small', {}, queue),
          elsewhere && el('small', {}, 'Its listener has left this queue. This relay does not read it.'),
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

  const showRows = () => rows.show([...running, ...drainingElsewhere(draining, running)]);

  async function readDraining(status) {
    reading = true;
    try {
      ({ draining } = await get('listeners', {}, signal));
      failure.clear();
    } catch (error) {
      draining = [];
      if (!status.problems.length && !signal.aborted) failure.show('warn', `Which queues are draining is not known: ${error.message}`);
    }
    reading = false;
    showRows();
  }

  function clearOutdatedNotice() {
    if (!added) return;
    if (running.some(({ id, state: now }) => id === added.id && now !== 'draining')) {
      added.seen = true;
    } else if (added.seen) {
      added = null;
      outcome.clear();
    }
  }

  return {
    nodes: [
      heading('Listeners', 'From RabbitMQ’s queues into CouchDB.',
        key.may('admin') && el('button', { class: 'primary', click: () => askToAdd(outcome, (id) => { added = { id }; }) }, 'Add listener')),
      outcome.node,
      failure.node,
      totals,
      rows.node,
    ],
    showStatus(status) {
      totals.hidden = status.listeners.length === 0;
      fill(totals, ...summary(status));
      none.showStatus(status);
      running = status.listeners;
      showRows();
      clearOutdatedNotice();
      if (!reading) readDraining(status);
    },
  };
}
