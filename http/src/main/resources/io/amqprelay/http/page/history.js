// Who did what, newest first.
import { get } from './api.js';
import { button, el } from './dom.js';
import { count, moment } from './format.js';
import { newestFirst } from './newest-first.js';
import { empty, heading, notice } from './parts.js';
import { table } from './table.js';

export function historyRecords({ signal }) {
  const outcome = notice();
  const rows = table({
    key: ({ position }) => position,
    whenEmpty: empty('Nothing is recorded yet', 'A change, retry, export or erasure will appear here.'),
    columns: [
      { label: 'When', cell: ({ at }) => el('time', { datetime: at }, moment(at)) },
      { label: 'Who', kind: 'word', cell: ({ by }) => by },
      {
        label: 'Action',
        kind: 'word',
        cell: ({ action, finished }) => [action, !finished && el('small', { class: 'warn' }, 'running, or cut short')],
      },
      { label: 'What', kind: 'wide', cell: ({ what }) => what },
      { label: 'Count', kind: 'number', cell: (record) => count(record.count) },
    ],
  });
  const { more, reload } = newestFirst({
    read: async (before) => {
      const { history, next } = await get('history', { before }, signal);
      return { items: history.map((record, index) => ({ ...record, position: `${before} ${index}` })), next };
    },
    rows,
    outcome,
  });
  return {
    nodes: [
      heading('History', 'Who changed, retried, dismissed, exported or erased what.', button({}, 'Refresh', reload)),
      outcome.node,
      rows.node,
      more,
    ],
  };
}
