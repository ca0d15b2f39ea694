import { post } from './api.js';
import { button, el } from './dom.js';
import { feedName, moment } from './format.js';
import { paged } from './paged.js';
import { empty, heading, notice } from './parts.js';
import { table } from './table.js';

export function rejected({ signal }) {
  const outcome = notice();
  const rows = table({
    key: (message) => message._id,
    whenEmpty: empty('Nothing was rejected', 'A message that cannot be stored is set aside here whole, with the reason.'),
    columns: [
      {
        label: 'Message',
        cell: (message) => [feedName(message.routing_key), el('small', {}, moment(message.received))],
      },
      { label: 'Listener', cell: ({ listener }) => listener },
      { label: 'Reason', kind: 'wide', cell: ({ reason }) => reason },
      { label: 'Actions', kind: 'action', cell: (message) => button({}, 'Retry', () => retry(message)) },
    ],
  });
  const { more, edit } = paged({ path: 'rejected', cursor: 'after', member: 'rejected', rows, outcome, signal });

  async function retry(message) {
    try {
      await post(`rejected/${encodeURIComponent(message._id)}/retry`);
      edit((shown) => shown.filter(({ _id }) => _id !== message._id));
      outcome.show('good', `The message to ${feedName(message.routing_key)} is stored.`);
    } catch (error) {
      outcome.fail(error);
    }
    outcome.node.scrollIntoView({ block: 'nearest' });
  }

  return {
    nodes: [heading('Rejected', 'Messages that were set aside. Fix the cause, then retry.'), outcome.node, rows.node, more],
  };
}
