// The screen for a selection: the search box, the histogram, the fields and the list.
import { el, fill } from './dom.js';
import { fieldsPanel } from './fields-panel.js';
import { feedName, unjudgedText, visibleName } from './format.js';
import { histogram } from './histogram.js';
import { selectionActions } from './message-actions.js';
import { messagesLink, replaced, selectionOf } from './message-address.js';
import { messageList } from './message-list.js';
import { messageResults } from './message-results.js';
import { instant, MessageRows } from './message-rows.js';
import { missingFeeds } from './missing-feeds.js';
import { focusHeading, notice } from './parts.js';
import { go, keepPlace } from './places.js';
import { repeated } from './repeated.js';
import { canNarrow, narrowed } from './search-text.js';
import { selectionForm } from './selection-form.js';
import { conversationSummary } from './timeline.js';

function titleOf(selection) {
  const feeds = selection.getAll('feed');
  if (selection.get('correlation_id')) return visibleName(selection.get('correlation_id'));
  return feeds.length === 1 && !selection.has('match') ? feedName(feeds[0]) : null;
}

const screen = (name, form, ...parts) =>
  el('div', { class: 'explore' }, el('div', { class: 'explore-top' }, el('h1', { tabindex: -1 }, name), form.node), ...parts);

function explore(address, selection, form, signal) {
  const order = address.get('order')?.toLowerCase();
  const isTimeline = selection.has('correlation_id') && order !== 'newest';
  const db = selection.get('db');
  const place = keepPlace(signal, () => read.isRead && { read, openIds: list.openIds(), scroll: scrollY });
  const read = place?.read ?? new MessageRows(selection, isTimeline || order === 'oldest');
  const missing = missingFeeds(selection.getAll('feed'), db, signal);
  // The list says so itself if the relay does not answer.
  const checkFeeds = repeated(missing.check, { signal, restMs: 200, fail: () => {} });
  const warnings = el('div', { class: 'notice' });
  const summary = el('span', { class: 'conversation' });
  let counted = null;
  let isSummed = false;

  const narrower = (path) => canNarrow(path) && ((value) => {
    const search = narrowed(address.get('search') ?? '', path, value);
    const own = { feed: ['feed', 'match'], 'properties.correlation_id': ['correlation_id'], 'properties.message_id': ['message_id'] }[path];
    go(messagesLink(replaced([...address].filter(([name]) => !own?.includes(name)), { search })));
  });

  /** A split or a column changes the address, and leaves the search as it is. */
  function toggle(name, path) {
    const wasOn = address.has(name, path);
    if (name === 'by') address.delete(name);
    if (wasOn) address.delete(name, path);
    else address.append(name, path);
    history.replaceState(history.state, '', messagesLink(address));
    fields.showSwitches();
    if (name === 'by') chart.reload();
    else results.show();
  }

  const switchOff = (name, path) => {
    toggle(name, path);
    focusHeading();
  };

  function showWarnings() {
    const unjudged = counted?.unjudged ?? read.unjudged;
    const texts = [...read.warnings.map((warning) => `Warning: ${warning}`), ...(unjudged ? [unjudgedText(unjudged)] : [])];
    fill(warnings, ...texts.map((text) => el('p', { class: 'warn' }, text)));
  }

  /** The relay has taken the selection, so the histogram and the fields will not repeat its complaint. */
  function onRead() {
    if (!read.isRead) return;
    showWarnings();
    if (isTimeline) fill(summary, ...conversationSummary(read));
    form.loadDatabases();
    checkFeeds();
    node.classList.remove('unread');
    if (isSummed) return;
    isSummed = true;
    chart.reload();
    fields.refresh();
  }

  function onStored() {
    if (!isSummed) return;
    chart.refresh();
    fields.refresh();
  }

  const list = messageList({
    db, isTimeline, openIds: place?.openIds,
    columns: () => address.getAll('column'),
    removeColumn: (path) => switchOff('column', path),
  });
  const results = messageResults({ read, list, signal, onRead, onStored });
  const chart = histogram({
    selection: read.selection, narrower, signal,
    by: () => address.get('by'),
    unsplit: () => switchOff('by', address.get('by')),
    pick: (start, end) => go(messagesLink(replaced(address, { since: instant(start), until: instant(end) }))),
    onCount: (answer) => {
      counted = answer;
      showWarnings();
    },
  });
  const switches = [['by', 'Split'], ['column', 'Column']].map(([name, label]) =>
    ({ label, isOn: (path) => address.has(name, path), toggle: (path) => toggle(name, path) }));
  const fields = fieldsPanel({ selection: read.selection, switches, narrower, signal });
  const node = screen(isTimeline ? 'Conversation' : 'Messages', form,
    ...results.notices,
    missing.node,
    warnings,
    el('div', { class: 'explore-body' },
      fields.node,
      el('div', { class: 'explore-main' },
        el('section', { class: 'card overview', 'aria-label': 'Overview' },
          el('div', { class: 'overview-head' }, ...chart.headings, summary, results.tail, selectionActions(read.selection)),
          ...chart.nodes),
        el('div', { class: 'card rows' }, ...results.nodes),
        ...results.buttons)));
  node.classList.add('unread');
  results.start();
  return { title: titleOf(selection), scroll: place?.scroll, nodes: [node] };
}

export function messages({ parameters: address, signal }) {
  const form = selectionForm(address, signal);
  let selection;
  try {
    selection = selectionOf(address);
  } catch (error) {
    const outcome = notice();
    outcome.fail(error);
    return { nodes: [screen('Messages', form, outcome.node)] };
  }
  return explore(address, selection, form, signal);
}
