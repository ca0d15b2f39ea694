import { search } from './api.js';
import { databaseChoice } from './database-choice.js';
import { el } from './dom.js';
import { count, counted, feedName } from './format.js';
import { messagesLink } from './message-address.js';
import { paged } from './paged.js';
import { empty, heading, input, notice } from './parts.js';
import { go } from './places.js';
import { searchProgress } from './search-progress.js';
import { table } from './table.js';

export const feedsLink = (query) => `#feeds?${search(query)}`;

export function feeds({ query: { db, name: part }, signal }) {
  const outcome = notice();
  const name = input({ value: part, 'aria-label': 'Part of a name', placeholder: 'Part of a name' });
  const database = databaseChoice(db, { 'aria-label': 'Database', hidden: !db });
  const rows = table({
    key: ({ feed }) => feed,
    folding: false,
    whenEmpty: part
      ? empty('No feed matches', `No name contains “${part}”.`)
      : empty('No feeds yet', 'A feed appears with its first stored message, under that message’s routing key.'),
    columns: [
      { label: 'Feed', cell: ({ feed }) => el('a', { href: messagesLink({ feed, db }) }, feedName(feed)) },
      { label: 'Messages', kind: 'number', cell: (feed) => count(feed.count) },
    ],
  });

  const progress = searchProgress(() => pages.stop());
  let searched = 0;
  let lastName = null;
  let hasEnded = false;

  const reach = () => (lastName === null ? '' : ` ${counted(searched, 'name')} searched, up to ${feedName(lastName)}.`);

  function onLoading(isLoading) {
    if (!part) return;
    // Until a name matches, the table would say only that it is loading.
    rows.node.hidden = !hasEnded && !rows.node.querySelector('table');
    if (isLoading) progress.running(`Searching…${reach()}`);
    else progress.rested(hasEnded ? null : `Not finished.${reach()}`);
  }

  function onPage({ dbs, feeds: names, next }) {
    searched += names.length;
    lastName = names.at(-1)?.feed ?? lastName;
    hasEnded = next === null;
    onLoading(true);
    database.offer(dbs);
    database.node.hidden = dbs.length < 2;
  }

  function find(event) {
    event.preventDefault();
    go(feedsLink({ db: database.value(), name: name.value.trim() || null }));
  }

  // The relay lists by prefix alone, so any other part is looked for here, a thousand names at a time.
  const itemsOf = (page) => page.feeds.filter(({ feed }) => !part || feed.toLowerCase().includes(part.toLowerCase()));
  const pages = paged({
    path: 'feeds', query: { db, limit: part && 1000 }, itemsOf, wanted: part ? 100 : 1, rows, outcome, signal, onPage, onLoading,
  });
  return {
    title: part,
    nodes: [
      heading('Feeds', 'Stored messages, by name.'),
      el('form', { class: 'bar', role: 'search', submit: find }, database.node, name, el('button', {}, 'Search')),
      outcome.node,
      progress.node,
      rows.node,
      pages.more,
    ],
  };
}
