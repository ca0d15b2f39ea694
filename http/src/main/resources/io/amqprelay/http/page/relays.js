// Every relay on the command exchange, and the sums of their counts.
import { el } from './dom.js';
import { count } from './format.js';
import { listenerLink } from './listener.js';
import { empty, heading, notice, state } from './parts.js';
import { poll } from './poll.js';
import { listenerKey } from './status.js';
import { table } from './table.js';

const COUNTS = { stored: 'Stored', repeated: 'Repeated', filtered: 'Filtered', rejected: 'Rejected' };

const sums = (listenersOf) => Object.entries(COUNTS).map(([name, label]) =>
  ({ label, kind: 'number', cell: (item) => count(listenersOf(item).reduce((sum, each) => sum + each[name], 0)) }));

export function relays({ signal }) {
  const outcome = notice();
  const relayRows = table({
    key: ({ relay }) => relay,
    whenEmpty: empty('No relay answers', ''),
    columns: [
      {
        label: 'Relay',
        cell: ({ relay, version, problems }) =>
          [relay, el('small', {}, version), ...problems.map((problem) => el('small', { class: 'bad' }, problem))],
      },
      { label: 'Role', cell: ({ lead }) => (lead ? 'leader' : 'follower') },
      ...sums(({ listeners }) => listeners),
    ],
  });
  const listenerRows = table({
    key: ([first]) => listenerKey(first),
    whenEmpty: empty('No listener runs', 'None of these relays reports one.'),
    columns: [
      { label: 'Listener', cell: ([first]) => [el('a', { href: listenerLink(first) }, first.id), el('small', {}, first.queue)] },
      { label: 'States', cell: (all) => [...new Set(all.map((each) => each.state))].map((name) => el('div', {}, state(name))) },
      // Each relay that knows the backlog gives the whole of it.
      { label: 'Backlog', kind: 'number', cell: (all) => count(all.find(({ backlog }) => backlog != null)?.backlog ?? null) },
      ...sums((all) => all),
    ],
  });

  poll('relays', signal, outcome, {
    show(answer) {
      relayRows.show(answer.relays);
      listenerRows.show([...Map.groupBy(answer.relays.flatMap(({ listeners }) => listeners), listenerKey).values()]);
    },
    markStale: () => [relayRows, listenerRows].forEach((rows) => rows.markStale()),
  });
  return {
    nodes: [
      heading('Relays', 'Those that answer on the command exchange. Each counts since its own start.'),
      outcome.node, relayRows.node, el('h2', {}, 'Listeners, summed over the relays'), listenerRows.node,
    ],
  };
}
