// The dead letters of one group that are in one state.
import { preview } from './body.js';
import { deadLetterActions } from './dead-letter-actions.js';
import {
  deadLettersLink,
  newestOf,
  omissions,
  readGroups,
  STATES,
  sum,
  trendChart,
  trendOf,
} from './dead-letter-parts.js';
import { button, el, fill } from './dom.js';
import { count, moment, shortened, visibleName } from './format.js';
import { paged } from './paged.js';
import { empty, heading, notice } from './parts.js';
import { poll } from './poll.js';
import { table } from './table.js';

const PAGE = 50;

const summary = (letter) => [
  shortened(letter.failure.exception ?? letter.failure.reason, 200),
  el('code', {}, preview(letter)),
];

export function deadLetterList({ query, signal }) {
  const { origin, reason, q, db, state } = query;
  const selection = { origin, reason, q, db };
  const trend = trendOf(query);
  const countFailure = notice();
  const listFailure = notice();
  const chart = el('section', { class: 'card', 'aria-label': 'Trend', hidden: true });
  const leftOut = el('div');
  const actions = deadLetterActions(reload);
  const chosen = new Set();
  let groups = [];
  /** The count of each state when the list was read. */
  let listed = null;

  const tabs = Object.keys(STATES).map((name) => [
    name,
    el(
      'a',
      { href: deadLettersLink({ ...query, state: name }), 'aria-current': name === state && 'true' },
      STATES[name],
    ),
  ]);
  const scope = () => ({
    selection: { ...selection, state, ...(chosen.size ? { id: [...chosen] } : { until: newestOf(groups) }) },
    number: chosen.size || sum(groups, state),
    via: groups[0]?.via,
  });
  const verbs = state === 'open' ? { retry: 'Retry', dismiss: 'Dismiss' } : { reopen: 'Reopen' };
  const buttons = Object.entries(verbs).map(([name, verb]) => [verb, actions[name](verb, scope, name === 'retry')]);
  const buttonBar = el('div', { class: 'buttons', hidden: true }, ...buttons.map(([, node]) => node));
  const changed = button({ hidden: true }, 'The list has changed. Refresh', reload);

  function showButtons() {
    const number = sum(groups, state);
    buttonBar.hidden = !actions.allowed || !number;
    for (const [verb, node] of buttons)
      fill(node, chosen.size ? `${verb} ${count(chosen.size)} selected` : `${verb} all ${count(number)}`);
  }

  function choose(id, isChosen) {
    if (isChosen) chosen.add(id);
    else chosen.delete(id);
    showButtons();
  }

  const rows = table({
    key: ({ _id }) => _id,
    whenEmpty: empty(`None is ${state}`, state === 'open' ? 'One that fails again comes back as a new open one.' : ''),
    columns: [
      {
        label: 'Failed',
        cell: (letter) => [
          el('a', { href: deadLettersLink({ id: letter._id, db }) }, moment(letter.received)),
          el(
            'small',
            {},
            shortened(String(letter.properties?.correlation_id ?? letter.properties?.message_id ?? ''), 40),
          ),
        ],
      },
      { label: 'Error and body', kind: 'wide excerpt', cell: summary },
      { label: 'Attempt', kind: 'number', cell: ({ failure }) => count(failure.attempt) },
      state !== 'open' && {
        label: `${STATES[state]} by`,
        kind: 'word',
        cell: ({ state_change: change }) => [
          change.by,
          el('small', {}, shortened(change.note ?? moment(change.at), 60)),
        ],
      },
      actions.allowed && {
        label: 'Selected',
        kind: 'action',
        once: true,
        cell: ({ _id, received }) =>
          el('input', {
            type: 'checkbox',
            'aria-label': `Select the one of ${moment(received)}`,
            change: ({ target }) => choose(_id, target.checked),
          }),
      },
    ].filter(Boolean),
  });

  const list = paged({
    path: 'dead-letters',
    query: { ...selection, state, limit: PAGE, preview: true },
    cursor: 'before',
    itemsOf: (page) => page.messages,
    onPage: listFailure.clear,
    rows,
    outcome: listFailure,
    signal,
  });

  const refreshCounts = poll(() => readGroups(selection, trend, signal), signal, countFailure, {
    show(answer) {
      ({ groups } = answer);
      const counts = Object.keys(STATES)
        .map((name) => sum(groups, name))
        .join();
      listed ??= counts;
      changed.hidden = counts === listed;
      for (const [name, link] of tabs) fill(link, `${STATES[name]} `, el('b', {}, count(sum(groups, name))));
      chart.hidden = groups.length === 0;
      chart.classList.remove('stale');
      fill(chart, trendChart(answer, trend));
      fill(leftOut, ...omissions(answer));
      showButtons();
    },
    markStale: () => chart.classList.add('stale'),
  });

  function reload() {
    listed = null;
    chosen.clear();
    for (const box of rows.node.querySelectorAll(':checked')) box.checked = false;
    return Promise.all([list.reload(), refreshCounts()]);
  }

  return {
    title: reason,
    nodes: [
      heading(
        reason ?? 'Dead letters',
        el(
          'span',
          {},
          el('a', { href: deadLettersLink({ q, db, trend: query.trend }) }, 'All groups'),
          origin != null && ` · From ${visibleName(origin)}`,
          q != null && ` · Only those with “${q}”`,
        ),
      ),
      actions.outcome.node,
      countFailure.node,
      listFailure.node,
      chart,
      leftOut,
      el(
        'div',
        { class: 'heading' },
        el('div', { class: 'tabs' }, ...tabs.map(([, link]) => link)),
        changed,
        buttonBar,
      ),
      rows.node,
      list.more,
    ],
  };
}
