import { bodyView, excerpt, preview } from './body.js';
import { parse } from './api.js';
import { deadLettersLink } from './dead-letter-parts.js';
import { arrange, el, fill } from './dom.js';
import { shortPath, valuesAt } from './field-path.js';
import { counted, feedName, shortened, valueText, visibleName } from './format.js';
import { exactLocal } from './local-time.js';
import { messagesLink } from './message-address.js';
import { factList } from './parts.js';
import { failureOf, stepCell, waitsOf } from './timeline.js';

function content(message, db) {
  const link = (name, value, text) => el('a', { href: messagesLink({ [name]: value, db: db || null }) }, text);
  const { body, original, _preview, ...rest } = message;
  const correlationId = message.properties?.correlation_id;
  const failure = failureOf(message);
  return el('div', { class: 'stack padded content' },
    factList([
      ...[message.feed].flat().map((feed) => ['Feed', link('feed', feed, feedName(feed))]),
      ...(correlationId ? [['Correlation', link('correlation_id', correlationId, visibleName(correlationId))]] : []),
      ...(failure ? [['Failure', failure.exception ?? failure.reason]] : []),
      ...(failure ? [['Dead letter', el('a', { href: deadLettersLink({ id: message._id, db }) }, 'Its state, and retry')]] : []),
    ]),
    bodyView(message, db),
    el('h2', {}, 'The rest of the document'),
    el('div', {}, ...excerpt(JSON.stringify(rest, null, 2))));
}

/** The document with the sender's spelling of numbers, if its preview is the whole body. */
function asSpelled(message) {
  try {
    return { ...message, body: parse(message._preview) };
  } catch {
    return message;
  }
}

function columnCells(message, columns) {
  const document = columns.length ? asSpelled(message) : message;
  return columns.map((path) => {
    const text = shortened(valuesAt(document, path).flat().map(valueText).join(', '), 200);
    return el('span', { class: 'column', title: text }, text || '–');
  });
}

function row(message, db, fresh, open) {
  const feeds = shortened([message.feed].flat().map(feedName).join(', '), 200);
  const failure = failureOf(message);
  const step = el('span', { class: 'cells' });
  const cells = el('span', { class: 'cells' });
  const details = el('details', { open },
    el('summary', {},
      el('time', { datetime: message.received }, exactLocal(message.received)),
      step,
      el('span', { class: 'feed', title: feeds }, feeds),
      cells,
      el('span', { class: 'text' },
        failure && el('span', { class: 'failure bad' }, `Failed: ${failure.reason}`),
        el('code', {}, preview(message)))));
  const addContent = () => details.append(content(message, db));
  if (open) addContent();
  else details.addEventListener('toggle', addContent, { once: true });
  return { node: el('li', { class: [fresh && 'fresh', failure && 'failed'].filter(Boolean).join(' ') }, details), details, step, cells };
}

/** How many late messages belong before each row. The last number is of those after all rows. */
function holes({ rows, late, compare }) {
  const sizes = new Array(rows.length + 1).fill(0);
  let index = 0;
  for (const message of [...late.values()].sort(compare)) {
    while (index < rows.length && compare(rows[index], message) < 0) index += 1;
    sizes[index] += 1;
  }
  return sizes;
}

/** Shows a MessageRows. A message that stays keeps its node. `columns()` gives the paths that have columns. */
export function messageList({ db, isTimeline, columns, removeColumn, openIds = [] }) {
  const head = el('div', { class: 'list-head', hidden: true });
  const list = el('ol', { class: `messages${isTimeline ? ' timeline' : ''}`, 'aria-label': isTimeline ? 'Conversation' : 'Messages' });
  let items = new Map();
  let markers = new Map();
  let newest = Infinity;

  function marker(id, size, showLate) {
    const node = markers.get(id) ?? el('li', { class: 'hole' }, el('button', { type: 'button', click: showLate }));
    node.firstChild.textContent = `Show ${counted(size, 'message')} stored here since the list was read`;
    return node;
  }

  function showHead(paths) {
    const remove = (path) => el('button', { type: 'button', class: 'column', title: path, click: () => removeColumn(path) },
      el('span', { class: 'unseen' }, 'Remove the column '), visibleName(shortPath(path)));
    fill(head,
      el('span', { class: 'time' }, 'Received'),
      isTimeline && el('span', { class: 'step' }, 'After'),
      el('span', { class: 'feed' }, 'Feed'),
      ...paths.map(remove),
      el('span', { class: 'text' }, 'Body'));
  }

  function show(read, showLate) {
    const { rows } = read;
    const paths = columns();
    const before = items;
    items = new Map(rows.map((message) =>
      [message._id, before.get(message._id) ?? row(message, db, !isTimeline && message.seq > newest, openIds.includes(message._id))]));
    if (rows.length) newest = Math.max(rows[0].seq, rows.at(-1).seq);
    const waits = isTimeline ? waitsOf(rows) : [];
    const sizes = holes(read);
    const nodes = [];
    const marked = new Map();
    [...rows, null].forEach((message, index) => {
      if (sizes[index]) {
        marked.set(message?._id, marker(message?._id, sizes[index], showLate));
        nodes.push(marked.get(message?._id));
      }
      if (!message) return;
      const item = items.get(message._id);
      if (item.paths !== paths.join('\n')) item.cells.replaceChildren(...columnCells(message, paths));
      item.paths = paths.join('\n');
      if (isTimeline) item.step.replaceChildren(stepCell(waits[index]));
      nodes.push(item.node);
    });
    markers = marked;
    arrange(list, nodes);
    head.hidden = !rows.length;
    showHead(paths);
  }

  const opened = () => [...items].filter(([, { details }]) => details.open).map(([id]) => id);
  const isInUse = () => opened().length > 0 || Boolean(list.querySelector(':focus-visible'));
  return { node: el('div', {}, head, list), show, openIds: opened, isInUse };
}
