// One page of a selection. The live stream only tells when to read it again, so the list never has holes.
import { get, pause } from './api.js';
import { el, fill } from './dom.js';
import { count, feedName } from './format.js';
import { follow } from './live.js';
import { messageList } from './message-list.js';
import { missingFeeds } from './missing-feeds.js';
import { empty, heading, notice, state } from './parts.js';
import { keepPlace } from './places.js';
import { messagesLink, selectionForm } from './selection-form.js';

const PAGE = 25;
const BETWEEN_READS_MS = 500;
const RETRY_MS = 2000;

const idsOf = (page) => JSON.stringify(page.messages.map(({ _id }) => _id));

export function messages({ parameters, signal }) {
  const before = parameters.get('before');
  const selection = [...parameters].filter(([name]) => name !== 'before');
  const feeds = parameters.getAll('feed');
  const outcome = notice();
  const missing = missingFeeds(feeds, parameters.get('db'), signal);
  const list = messageList(parameters.get('db'));
  const blank = el('div', {}, el('p', { class: 'empty muted' }, 'Loading…'));
  const unjudged = el('p', { class: 'warn' });
  const indicator = el('span', { role: 'status' });
  const toggle = el('button', { click: () => (tail ? stop() : start()) });
  const newer = el('button', { class: 'primary newer', hidden: true, click: showNewer }, 'Show new messages');
  const older = el('a', { hidden: true }, 'Older');
  let tail = null;
  let shown = null;
  let latest = null;
  let reading = false;
  let isDue = false;

  function nothing({ next }) {
    if (next) return empty('No match so far', 'The search stopped at its limit. Choose Older to go on.');
    return empty('No message matches', before ? 'There are no older ones.' : 'New ones appear here as they are stored.');
  }

  function show(page, openIds) {
    shown = page;
    list.show(page.messages, openIds);
    fill(blank, !page.messages.length && nothing(page));
    fill(unjudged, page.unjudged > 0 && `Where failed on ${count(page.unjudged)} messages, which are left out.`);
    older.hidden = !page.next;
    older.href = messagesLink([...selection, ['before', page.next]]);
    newer.hidden = true;
  }

  function showNewer() {
    show(latest);
    scrollTo(0, 0);
    document.querySelector('h1').focus();
  }

  /** Nothing moves under someone who is reading. */
  function received(page) {
    latest = page;
    const isBeingRead = shown?.messages.length && (!tail || scrollY > 0 || list.openIds().length > 0);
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

  function start() {
    tail = new AbortController();
    toggle.textContent = 'Pause';
    fill(indicator, state('connecting'));
    follow(selection, AbortSignal.any([signal, tail.signal]), { changed: read, showState: (name) => fill(indicator, state(name)) });
  }

  function stop() {
    tail.abort();
    tail = null;
    toggle.textContent = 'Resume';
    fill(indicator, state('paused'));
  }

  const place = keepPlace(signal, () => shown && { page: shown, openIds: list.openIds(), scroll: scrollY });
  if (place) show(place.page, place.openIds);
  if (!before) start();
  read();
  const title = feeds.length === 1 ? feedName(feeds[0]) : null;
  return {
    title,
    scroll: place?.scroll,
    nodes: [
      heading(title ?? 'Messages', `Newest first${parameters.has('db') ? `, in ${parameters.get('db')}` : ''}.`,
        !before && el('div', { class: 'tail' }, indicator, toggle)),
      selectionForm(parameters),
      outcome.node,
      missing.node,
      unjudged,
      newer,
      el('div', { class: 'card' }, list.node, blank),
      el('div', { class: 'pages' }, before && el('a', { href: messagesLink(selection) }, 'Newest'), older),
    ],
  };
}
