import { el } from './dom.js';
import { moment } from './format.js';
import { empty, heading, notice, state } from './parts.js';
import { poll } from './poll.js';
import { table } from './table.js';

const filterText = (filter) => (typeof filter === 'string' ? filter : JSON.stringify(filter));

const failure = (last) => (last ? [last.reason, el('small', {}, moment(last.at))] : el('span', { class: 'muted' }, 'None'));

function health({ disabled, 'last-failure': last, recovered }) {
  if (disabled) return state('disabled');
  if (!last) return state('no failure');
  return recovered ? [state('recovered'), el('small', {}, moment(recovered))] : state('failing');
}

export function subscriptions({ signal }) {
  const outcome = notice();
  const rows = table({
    key: (subscription) => JSON.stringify([subscription.event, subscription['server-id']]),
    whenEmpty: empty('No subscriptions', 'POST /subscribe/{event} has a service called whenever that event arrives.'),
    columns: [
      { label: 'Event', cell: ({ event, filter }) => [event, filter && el('small', {}, el('code', {}, filterText(filter)))] },
      { label: 'Subscriber', kind: 'wide', cell: (each) => [each['server-id'], el('small', {}, each.callback)] },
      { label: 'State', cell: health },
      { label: 'Last failure', kind: 'wide', cell: (each) => failure(each['last-failure']) },
    ],
  });

  poll('subscriptions', signal, outcome, [rows], (answer) => rows.show(answer.subscriptions));
  return { nodes: [heading('Subscriptions', 'Webhooks, called for each event that matches.'), outcome.node, rows.node] };
}
