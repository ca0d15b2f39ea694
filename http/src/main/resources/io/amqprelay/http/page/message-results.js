// The list of a selection: its search, which goes on until a page is full, and what is stored while it is shown.
import { longCall, pause } from './api.js';
import { el, fill } from './dom.js';
import { count, counted, moment } from './format.js';
import { follow } from './live.js';
import { replaced } from './message-address.js';
import { instant, PAGE, timeOf } from './message-rows.js';
import { empty, focusHeading, notice, state } from './parts.js';
import { go } from './places.js';
import { repeated } from './repeated.js';
import { searchProgress } from './search-progress.js';

const RETRY_MS = 2000;
const STREAM_WAIT_MS = 1000;

/** `read` is a MessageRows and `list` shows it. `onRead()` follows each change of the rows, and `onStored()` each new message. */
export function messageResults({ read, list, signal, onRead, onStored }) {
  const outcome = notice();
  const progress = searchProgress(() => searching.abort());
  const blank = el('div');
  const more = el('button', { class: 'more', hidden: true, click: () => searching || searchOn() });
  const indicator = el('span', { role: 'status' });
  const passed = el('span', { class: 'muted passed' });
  const toggle = el('button', { class: 'quiet', click: togglePause }, 'Pause');
  const tail = el('div', { class: 'tail' }, passed, indicator, toggle);
  const newer = el('button', { class: 'primary newer', hidden: true, click: showNewer });
  const overrun = el('div', { class: 'notice' });
  let searching = null;
  let pageOnItsWay = null;
  let stream = ['connecting'];
  let isPaused = false;
  let isNewerWanted = false;
  /** The earliest time of the messages that were stored since the last look. */
  let changedFrom = Infinity;
  /** The newest row's time when the list was opened, and the ids of the messages up to then that came later. */
  let opened = null;
  let waiting = 0;

  /** Nothing moves under someone who is reading. */
  const isHeld = () =>
    isPaused || Boolean(searching) || (read.rows.length > 0 && (read.isOldestFirst || scrollY > 0 || list.isInUse()));

  function noteOpening() {
    opened ??= { time: read.newestTime ?? read.searchedTo, earlier: new Set() };
  }

  function showState() {
    const [name, error] = isPaused && stream[0] === 'live' ? ['paused'] : stream;
    fill(indicator, state(name), error && el('small', { class: 'bad' }, error.message));
    toggle.textContent = isPaused ? 'Resume' : 'Pause';
    toggle.hidden = read.isOldestFirst;
    tail.hidden = read.selection.has('until') && !isPaused && ['live', 'connecting'].includes(name);
  }

  function show() {
    list.show(read, showLate);
    const advice = 'Only whole words match, and name=value needs a field of that name. New messages appear here.';
    fill(blank, !read.rows.length && !read.next && !waiting && empty('No message matches', advice));
    const direction = read.isOldestFirst ? 'up' : 'back';
    const reach = read.searchedTo === null ? '' : ` Searched ${direction} to ${moment(instant(read.searchedTo))}.`;
    const found = read.isRead ? ` ${count(read.rows.length)} found so far.` : '';
    if (searching) progress.running(`Searching…${reach}${found}`);
    else progress.rested((reach || !read.isRead) && `The search is not finished.${reach}${found}`);
    more.hidden = !read.next;
    more.ariaDisabled = searching ? 'true' : null;
    more.textContent = reach || !read.isRead ? 'Search on' : `Show ${read.isOldestFirst ? 'newer' : 'older'}`;
    const unseen = waiting + read.late.size;
    newer.hidden = unseen === 0 || read.isOverrun;
    newer.textContent = `Show ${counted(unseen, 'new message')}`;
    const advise = 'Many messages have been stored between these rows, and not all are marked. Search again.';
    fill(overrun, read.isOverrun && el('p', { class: 'warn' }, advise));
    onRead();
  }

  async function searchOn() {
    searching = new AbortController();
    const limit = AbortSignal.any([signal, searching.signal]);
    const wanted = read.rows.length + PAGE;
    while (read.next && read.rows.length < wanted && !limit.aborted) {
      show();
      try {
        pageOnItsWay = read.readOn(wanted - read.rows.length, limit);
        await pageOnItsWay;
        noteOpening();
        outcome.clear();
      } catch (error) {
        if (limit.aborted) break;
        outcome.fail(error);
        if (error.status < 500) {
          searching = null;
          progress.rested(null);
          more.hidden = true;
          return;
        }
        await pause(RETRY_MS);
      }
    }
    searching = null;
    if (signal.aborted) return;
    show();
    if (changedFrom < Infinity || waiting) refresh({ atOnce: true });
  }

  const countAfter = async (time) => {
    const range = time === null ? {} : { since: instant(time + 1) };
    return (await longCall('GET', 'messages/count', replaced(read.selection, range), signal)).count;
  };

  /** How many messages are newer than the rows. A search that has no row yet has none up to where it has got. */
  async function countWaiting() {
    if (!read.reachesNewest) return 0;
    return countAfter(read.newestTime ?? (read.isOldestFirst ? null : read.searchedTo));
  }

  async function takeNewer() {
    const take = read.reachesNewest ? await read.readNewer(signal) : () => read.showLate();
    // The reader may have paused, or opened a row, while the answer was on its way.
    if (searching || (isHeld() && !isNewerWanted)) return false;
    take();
    isNewerWanted = false;
    return true;
  }

  async function lookAgain() {
    await pageOnItsWay?.catch(() => {});
    const from = changedFrom;
    changedFrom = Infinity;
    if (!read.isRead) return;
    try {
      for (const message of await read.findLate(from, signal)) {
        if (opened.time !== null && timeOf(message) <= opened.time) opened.earlier.add(message._id);
      }
      if (read.isOverrun && !isHeld()) go(location.hash);
      const isTaken = (isNewerWanted || !isHeld()) && (await takeNewer());
      if (isTaken) waiting = 0;
      else {
        // The count may have to wait for others, and the marks between the rows need not.
        show();
        waiting = await countWaiting();
      }
    } catch (error) {
      changedFrom = Math.min(changedFrom, from);
      throw error;
    }
    outcome.clear();
    show();
    if (!read.isOldestFirst) countPassed();
  }

  const refresh = repeated(lookAgain, { signal, restMs: 400, longestRestMs: 5000, fail: outcome.fail });
  const countPassed = repeated(
    async () => {
      const number = (await countAfter(opened.time)) + opened.earlier.size;
      fill(passed, number > 0 && `${count(number)} new since this search`);
    },
    { signal, restMs: 1000, longestRestMs: 15_000, fail: () => fill(passed) },
  );

  function showLate() {
    read.showLate();
    show();
    focusHeading();
  }

  function showNewer() {
    // The button goes, and the focus would go with it.
    if (document.activeElement === newer) focusHeading();
    searching?.abort();
    isNewerWanted = true;
    if (!read.isOldestFirst) scrollTo(0, 0);
    refresh({ atOnce: true });
  }

  function togglePause() {
    isPaused = !isPaused;
    showState();
    if (isPaused) isNewerWanted = false;
    else showNewer();
  }

  function changed(time) {
    if (!pageOnItsWay && !read.isRead) return;
    changedFrom = Math.min(changedFrom, time);
    refresh();
    onStored();
  }

  /** The search starts once the stream is open, so that nothing is stored unheard between the two. */
  async function start() {
    const { promise: hasState, resolve } = Promise.withResolvers();
    const onState = (...latest) => {
      stream = latest;
      showState();
      setTimeout(resolve);
    };
    follow(read.selection, signal, { changed, onState });
    showState();
    if (read.isRead) {
      noteOpening();
      show();
      return;
    }
    await Promise.race([hasState, pause(STREAM_WAIT_MS)]);
    await searchOn();
  }

  return {
    start,
    show,
    tail,
    notices: [outcome.node, overrun, progress.node],
    nodes: [list.node, blank],
    buttons: [more, newer],
  };
}
