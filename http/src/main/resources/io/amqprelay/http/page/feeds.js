import { search } from './api.js';
import { el } from './dom.js';
import { count, feedName } from './format.js';
import { paged } from './paged.js';
import { empty, heading, input, notice } from './parts.js';
import { table } from './table.js';

export const feedsLink = (query) => `#feeds?${search(query)}`;

export function feeds({ query: { db }, signal }) {
  const outcome = notice();
  const name = input({ required: true, 'aria-label': 'Feed name', placeholder: 'Open a feed by name' });
  const databases = el('select', {
    'aria-label': 'Database',
    hidden: true,
    change: () => location.assign(feedsLink({ db: databases.value })),
  });
  const rows = table({
    key: ({ feed }) => feed,
    folding: false,
    whenEmpty: empty('No feeds yet', 'A feed appears with its first stored message, under that message’s routing key.'),
    columns: [
      { label: 'Feed', cell: ({ feed }) => el('a', { href: feedsLink({ feed, db }) }, feedName(feed)) },
      { label: 'Messages', kind: 'number', cell: (feed) => count(feed.count) },
    ],
  });

  function onPage({ dbs }) {
    databases.replaceChildren(...dbs.map((each) => el('option', { selected: each === db }, each)));
    databases.hidden = dbs.length < 2;
  }

  function open(event) {
    event.preventDefault();
    location.assign(feedsLink({ feed: name.value, db }));
  }

  const { more } = paged({ path: 'feeds', query: { db }, cursor: 'after', member: 'feeds', rows, outcome, signal, onPage });
  return {
    nodes: [
      heading('Feeds', 'Stored messages, by name.'),
      el('form', { class: 'bar', submit: open }, databases, name, el('button', {}, 'Open')),
      outcome.node,
      rows.node,
      more,
    ],
  };
}
