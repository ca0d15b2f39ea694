import { get, pause } from './api.js';
import { el } from './dom.js';
import { moment } from './format.js';
import { empty, heading, notice } from './parts.js';
import { table } from './table.js';

const PERIOD_MS = 5000;

const filterText = (filter) => (typeof filter === 'string' ? filter : JSON.stringify(filter));

const failure = (last) =>
  (last ? [el('span', { class: 'bad' }, last.reason), el('small', {}, moment(last.at))] : el('span', { class: 'muted' }, 'None'));

export function subscriptions({ signal }) {
  const outcome = notice();
  const rows = table({
    key: (subscription) => JSON.stringify([subscription.event, subscription['server-id']]),
    whenEmpty: empty('No subscriptions', 'POST /subscribe/{event} has a service called whenever that event arrives.'),
    columns: [
      { label: 'Event', cell: ({ event, filter }) => [event, filter && el('small', {}, el('code', {}, filterText(filter)))] },
      { label: 'Subscriber', kind: 'wide', cell: (each) => [each['server-id'], el('small', {}, each.callback)] },
      { label: 'Last failure', kind: 'wide', cell: (each) => failure(each['last-failure']) },
    ],
  });

  async function poll() {
    while (!signal.aborted) {
      try {
        rows.show((await get('subscriptions', {}, signal)).subscriptions);
        outcome.clear();
      } catch (error) {
        outcome.fail(error);
        rows.giveUp();
      }
      await pause(PERIOD_MS);
    }
  }

  poll();
  return { nodes: [heading('Subscriptions', 'Webhooks, called for each event that matches.'), outcome.node, rows.node] };
}
