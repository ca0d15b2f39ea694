import { el } from './dom.js';
import { count } from './format.js';
import { emptyUnlessUnknown, heading, state } from './parts.js';
import { table } from './table.js';

const counts = (gateway) => el('div', { class: 'counts' },
  ...Object.entries(gateway.counts).map(([name, number]) =>
    el('span', {}, count(number), ' ', el('span', { class: 'muted' }, name))));

export function gateways() {
  const none = emptyUnlessUnknown('No gateways', 'A gateway runs once the config document names it under “gateways”.');
  const rows = table({
    key: ({ name }) => name,
    whenEmpty: none.node,
    columns: [
      {
        label: 'Gateway',
        cell: ({ name, address, error }) => [name, address && el('small', {}, address), error && el('small', { class: 'bad' }, error)],
      },
      { label: 'State', cell: (gateway) => state(gateway.state) },
      { label: 'Clients', kind: 'number', cell: ({ clients }) => count(clients) },
      { label: 'Counts', kind: 'wide', cell: counts },
    ],
  });
  return {
    nodes: [heading('Gateways', 'Other protocols, in and out.'), rows.node],
    showStatus(status) {
      none.showStatus(status);
      rows.show(status.gateways ?? []);
    },
  };
}
