// Who did what, newest first.
import { button, el } from './dom.js';
import { count, moment } from './format.js';
import { paged } from './paged.js';
import { empty, heading, notice } from './parts.js';
import { table } from './table.js';

export function historyRecords({ signal }) {
  const outcome = notice();
  const rows = table({
    key: (record) => record,
    whenEmpty: empty('Nothing is recorded yet', 'A change, retry, export or erasure will appear here.'),
    columns: [
      { label: 'When', cell: ({ at }) => el('time', { datetime: at }, moment(at)) },
      { label: 'Who', kind: 'word', cell: ({ by }) => by },
      {
        label: 'Action',
        kind: 'word',
        cell: ({ action, finished }) => [
          action,
          !finished && el('small', { class: 'warn' }, 'running, stopped or cut short'),
        ],
      },
      { label: 'What', kind: 'wide', cell: ({ what }) => what },
      { label: 'Count', kind: 'number', cell: (record) => count(record.count) },
    ],
  });
  const { more, reload } = paged({
    path: 'history',
    cursor: 'before',
    itemsOf: (page) => page.history,
    onPage: outcome.clear,
    rows,
    outcome,
    signal,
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
