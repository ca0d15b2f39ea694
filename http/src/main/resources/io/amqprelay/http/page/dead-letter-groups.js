// The dead letters in groups by origin and reason.
import { get } from './api.js';
import { databaseChoice } from './database-choice.js';
import { deadLetterActions } from './dead-letter-actions.js';
import {
  deadLettersLink,
  groupKey,
  newestOf,
  omissions,
  readGroups,
  STATES,
  sum,
  TRENDS,
  trendBars,
  trendChart,
  trendOf,
} from './dead-letter-parts.js';
import { el, fill } from './dom.js';
import { count, moment, visibleName } from './format.js';
import { empty, heading, input, notice, totalList } from './parts.js';
import { go } from './places.js';
import { poll } from './poll.js';
import { table } from './table.js';

function searchForm(query, signal) {
  const words = input({
    type: 'search',
    value: query.q,
    'aria-label': 'Search dead letters',
    placeholder: 'Words or an id, in any body or header',
  });
  const submit = (event) => {
    event.preventDefault();
    go(deadLettersLink({ q: words.value.trim() || null, db: database.value(), trend: trend.value }));
  };
  const database = databaseChoice(query.db, { 'aria-label': 'Database', hidden: query.db == null, change: submit });
  const trend = el(
    'select',
    { 'aria-label': 'Trend', change: submit },
    ...[...TRENDS].map(([value, each]) =>
      el('option', { value, selected: each === trendOf(query) }, `Trend: ${each.title.toLowerCase()}`),
    ),
  );
  const offerDatabases = ({ databases }) => {
    database.offer([...new Set(databases.map(({ db }) => db))]);
    database.node.hidden = database.node.length < 2;
  };
  return {
    node: el(
      'form',
      { class: 'bar dead-letter-search', role: 'search', submit },
      words,
      database.node,
      trend,
      el('button', {}, 'Search'),
    ),
    offerDatabases: () => get('databases', {}, signal).then(offerDatabases),
  };
}

export function deadLetterGroups({ query, signal }) {
  const { q, db } = query;
  const trend = trendOf(query);
  const failure = notice();
  const databaseFailure = notice();
  const form = searchForm(query, signal);
  const totals = el('section', { class: 'card', 'aria-label': 'All dead letters', hidden: true });
  const leftOut = el('div');
  const actions = deadLetterActions(() => refresh());
  let groups = [];

  function groupButtons(first) {
    const scope = () => {
      const group = groups.find((each) => groupKey(each) === groupKey(first));
      return {
        selection: { q, db, origin: group.origin, reason: group.reason, until: newestOf([group]) },
        number: group.open,
        via: group.via,
      };
    };
    return el('div', { class: 'buttons' }, actions.retry('Retry', scope), actions.dismiss('Dismiss', scope));
  }

  const listLink = ({ origin, reason }, state) => deadLettersLink({ origin, reason, state, q, db, trend: query.trend });
  const rows = table({
    // A group gets a new row, with or without buttons, when its first one opens or its last one is dealt with.
    key: (group) => `${groupKey(group)} ${group.open > 0}`,
    whenEmpty: q
      ? empty('No dead letter matches', 'Every word must stand in the message.')
      : empty(
          'No dead letters',
          'To collect them, add a listener on a dead-letter exchange or an error queue, and tick “Its messages are dead letters”.',
        ),
    columns: [
      {
        label: 'Reason and origin',
        cell: (group) => [
          el(
            'a',
            {
              href: listLink(
                group,
                Object.keys(STATES).find((state) => group[state] > 0),
              ),
            },
            group.reason,
          ),
          el(
            'small',
            {},
            `From ${group.via ? `the ${group.via} ${visibleName(group.origin)}` : 'an unknown origin'} · last ${moment(group.last)}`,
          ),
        ],
      },
      { label: trend.title, cell: ({ arrivals }) => trendBars(arrivals, trend) },
      ...Object.entries(STATES).map(([state, label]) => ({
        label,
        kind: 'number',
        cell: (group) =>
          el('span', { class: group[state] === 0 ? 'muted' : state === 'open' && 'open' }, count(group[state])),
      })),
      actions.allowed && {
        label: 'Actions',
        kind: 'action',
        once: true,
        cell: (group) => group.open > 0 && groupButtons(group),
      },
    ].filter(Boolean),
  });

  const refresh = poll(() => readGroups({ q, db }, trend, signal), signal, failure, {
    show(answer) {
      ({ groups } = answer);
      totals.hidden = groups.length === 0;
      totals.classList.remove('stale');
      fill(
        totals,
        totalList([
          ...Object.entries(STATES).map(([state, label]) => [label, count(sum(groups, state))]),
          ['Groups to deal with', count(groups.filter(({ open }) => open > 0).length)],
        ]),
        trendChart(answer, trend),
      );
      fill(leftOut, ...omissions(answer));
      rows.show(groups);
    },
    markStale() {
      totals.classList.add('stale');
      rows.markStale();
    },
  });
  form.offerDatabases().catch(databaseFailure.fail);

  return {
    nodes: [
      heading(
        'Dead letters',
        el(
          'span',
          {},
          'Messages that a consumer failed to handle. Those that the relay could not store are ',
          el('a', { href: '#rejected' }, 'rejected'),
          '.',
        ),
      ),
      form.node,
      actions.outcome.node,
      failure.node,
      databaseFailure.node,
      totals,
      leftOut,
      rows.node,
    ],
  };
}
