// One page of a selection. The live stream only tells when to read it again, so the list never has holes.
import { get, pause } from './api.js';
import { el, fill } from './dom.js';
import { count, feedName } from './format.js';
import { follow } from './live.js';
import { messageList } from './message-list.js';
import { missingFeeds } from './missing-feeds.js';
import { empty, focusHeading, heading, notice, state } from './parts.js';
import { keepPlace } from './places.js';
import { isOldestFirst, messagesLink, selectionForm } from './selection-form.js';

const PAGE = 25;
const BETWEEN_READS_MS = 500;
const RETRY_MS = 2000;

const idsOf = (page) => JSON.stringify(page.messages.map(({ _id }) => _id));

function warningsOf({ warnings = [], unjudged }) {
  const ofFilter = warnings.map((warning) => `Warning: ${warning}`);
  return unjudged ? [...ofFilter, `The conditions could not judge ${count(unjudged)} messages, which are left out.`] : ofFilter;
}

export function messages({ parameters, signal }) {
  const before = parameters.get('before');
  const selection = [...parameters].filter(([name]) => name !== 'before');
  const oldestFirst = isOldestFirst(parameters);
  const words = oldestFirst
    ? { order: 'Oldest first', firstPage: 'Oldest', nextPage: 'Newer' }
    : { order: 'Newest first', firstPage: 'Newest', nextPage: 'Older' };
  const canFollow = !before && !oldestFirst;
  const form = selectionForm(parameters, signal);
  const feeds = parameters.getAll('feed');
  const outcome = notice();
  const missing = missingFeeds(feeds, parameters.get('db'), signal);
  const list = messageList(parameters.get('db'));
  const blank = el('div', {}, el('p', { class: 'empty muted' }, 'Loading…'));
  const warnings = el('div');
  const indicator = el('span', { role: 'status' });
  const toggle = el('button', { click: () => (tail ? stop() : start()) });
  const newer = el('button', { class: 'primary newer', hidden: true, click: showNewer }, 'Show new messages');
  const nextPage = el('a', { hidden: true }, words.nextPage);
  let tail = null;
  let shown = null;
  let latest = null;
  let reading = false;
  let isDue = false;

  function nothing({ next }) {
    if (next) return empty('No match so far', `The search stopped at its limit. Choose ${words.nextPage} to go on.`);
    return empty('No message matches', canFollow ? 'New ones appear here as they are stored.' : 'There are no more.');
  }

  function show(page, openIds) {
    shown = page;
    list.show(page.messages, openIds);
    fill(blank, !page.messages.length && nothing(page));
    fill(warnings, ...warningsOf(page).map((text) => el('p', { class: 'warn' }, text)));
    nextPage.hidden = !page.next;
    nextPage.href = messagesLink([...selection, ['before', page.next]]);
    newer.hidden = true;
  }

  function showNewer() {
    show(latest);
    scrollTo(0, 0);
    focusHeading();
  }

  /** Nothing moves under someone who is reading. */
  function received(page) {
    latest = page;
    const hasFocus = list.node.querySelector(':focus-visible');
    const isBeingRead = shown?.messages.length && (!tail || scrollY > 0 || hasFocus || list.openIds().length > 0);
    if (isBeingRead) newer.hidden = idsOf(page) === idsOf(shown);
    else show(page);
  }

  /** One read at a time, and one more if it is called meanwhile. A read that may work later is tried again. */
  async function read() {
    isDue = true;
    if (reading) return;
    reading = true;
    while (isDue && !signal.aborted) {
      isDue = false;
      try {
        received(await get('messages', [...parameters, ['limit', PAGE]], signal));
        form.loadDatabases();
        await missing.check();
        outcome.clear();
        await pause(BETWEEN_READS_MS);
      } catch (error) {
        outcome.fail(error);
        if (!shown) fill(blank, empty('Not known', 'The messages could not be read.'));
        isDue = !(error.status < 500);
        await pause(RETRY_MS);
      }
    }
    reading = false;
  }

  function showState(name, error) {
    fill(indicator, state(name), error && el('small', { class: 'bad' }, error.message));
  }

  function start() {
    tail = new AbortController();
    toggle.textContent = 'Pause';
    showState('connecting');
    const unordered = selection.filter(([name]) => name !== 'order');
    follow(unordered, AbortSignal.any([signal, tail.signal]), { changed: read, onState: showState });
  }

  function stop() {
    tail.abort();
    tail = null;
    toggle.textContent = 'Resume';
    showState('paused');
  }

  const place = keepPlace(signal, () => shown && { page: shown, openIds: list.openIds(), scroll: scrollY });
  if (place) show(place.page, place.openIds);
  if (canFollow) start();
  read();
  const title = feeds.length === 1 && !parameters.has('match') ? feedName(feeds[0]) : null;
  return {
    title,
    scroll: place?.scroll,
    nodes: [
      heading(title ?? 'Messages', `${words.order}${parameters.has('db') ? `, in ${parameters.get('db')}` : ''}.`,
        canFollow && el('div', { class: 'tail' }, indicator, toggle)),
      form.node,
      outcome.node,
      missing.node,
      warnings,
      newer,
      el('div', { class: 'card' }, list.node, blank),
      el('div', { class: 'pages' }, before && el('a', { href: messagesLink(selection) }, words.firstPage), nextPage),
    ],
  };
}
