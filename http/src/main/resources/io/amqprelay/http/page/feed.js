// One feed: its newest page, then a live tail above and older pages below.
import { get } from './api.js';
import { button, el, fill } from './dom.js';
import { feedsLink } from './feeds.js';
import { feedName } from './format.js';
import { follow } from './live.js';
import { messageList } from './messages.js';
import { empty, heading, input, notice, state } from './parts.js';

const PAGE = 25;
const KEPT_WHILE_LIVE = 200;

export function feed({ query: { feed: name, db, filter }, signal }) {
  // The name goes in the query, because no path can hold the names "", "." and "..".
  const query = { feed: name, db, filter };
  const outcome = notice();
  const list = messageList();
  const blank = el('div', {}, el('p', { class: 'empty muted' }, 'Loading…'));
  const card = el('div', { class: 'card' }, list.node, blank);
  const indicator = el('span', { role: 'status' });
  const toggle = el('button', { click: () => (tail ? stop() : start()) });
  const older = button({ class: 'more', hidden: true }, 'Show older', () => stop() ?? load());
  const filterBox = input({ value: filter, 'aria-label': 'Filter', placeholder: 'Filter, such as kind=post&likes>10' });
  let tail;
  let loading;
  /** The parameters of the next older page; null at the feed's start. */
  let position;

  function refresh() {
    blank.hidden = list.oldest() !== undefined;
    older.hidden = position === null;
    card.hidden = false;
  }

  function nothing() {
    if (position) return empty('No match so far', 'The search stopped at its limit. Show older to go on.');
    return filter
      ? empty('No message matches', 'The filter applies to a message’s JSON body.')
      : empty('No messages yet', 'They appear here as they are stored.');
  }

  async function load() {
    loading?.abort();
    loading = new AbortController();
    try {
      const page = await get('feeds/-', { ...query, ...position, limit: PAGE }, AbortSignal.any([signal, loading.signal]));
      position = page.next && { ...position, before: page.next };
      page.messages.forEach((message) => list.add(message, false));
      fill(blank, nothing());
      outcome.clear();
      refresh();
    } catch (error) {
      outcome.fail(error);
      card.hidden = !blank.hidden;
    }
  }

  function reload() {
    list.keep(0);
    position = {};
    load();
  }

  function received(messages) {
    if (messages.length === 0) return;
    messages.forEach((message) => list.add(message, true));
    if (list.keep(KEPT_WHILE_LIVE)) {
      loading.abort();
      position = { until: list.oldest().received };
    }
    refresh();
  }

  // The page is read only once the stream is open, so that nothing falls between the two.
  function start() {
    tail = new AbortController();
    toggle.textContent = 'Pause';
    fill(indicator, state('connecting'));
    follow('feeds/-/live', query, AbortSignal.any([signal, tail.signal]), {
      received,
      opened({ resumed }) {
        fill(indicator, state('live'));
        outcome.clear();
        if (!resumed) reload();
      },
      broke(error) {
        fill(indicator, state(error.status < 500 ? 'failed' : 'waiting'));
        if (error.status) outcome.fail(error);
        if (!loading) reload();
      },
    });
  }

  function stop() {
    tail?.abort();
    tail = null;
    toggle.textContent = 'Resume';
    fill(indicator, state('paused'));
    if (!loading) reload();
  }

  function applyFilter(event) {
    event.preventDefault();
    location.assign(feedsLink({ feed: name, db, filter: filterBox.value || null }));
  }

  start();
  return {
    nodes: [
      heading(feedName(name), el('a', { href: feedsLink({ db }) }, db ? `All feeds of ${db}` : 'All feeds'),
        el('div', { class: 'tail' }, indicator, toggle)),
      el('form', { class: 'bar', role: 'search', submit: applyFilter }, filterBox, el('button', {}, 'Apply')),
      outcome.node,
      card,
      older,
    ],
  };
}
