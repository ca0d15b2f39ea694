import { get, key, search, send } from './api.js';
import { downloadButton, excerpt } from './body.js';
import { ask } from './dialog.js';
import { button, el, fill, guarded } from './dom.js';
import { bytes, count, feedName, moment } from './format.js';
import { paged } from './paged.js';
import { empty, heading, notice } from './parts.js';
import { table } from './table.js';

const pathOf = (message) => `rejected/${encodeURIComponent(message._id)}`;
const nameOf = (message) => `The message to ${feedName(message.routing_key)}`;

const rejectedLink = (reason) => (reason == null ? '#rejected' : `#rejected?${search({ reason })}`);

function bodyAndProperties(message, outcome) {
  const { format, body, truncated, properties = {} } = message;
  const size = message._attachments?.body?.length;
  const encoding = properties.content_encoding;
  return [
    ...(body === undefined ? [el('small', {}, message.body_in_broker ? 'The body could not be redacted, and waits in RabbitMQ.' : 'The body was not kept.')] : [
      el('div', { class: 'heading' },
        `${bytes(size)}${encoding && !message.unpacked ? ` as ${encoding}` : ''}${format === 'base64' ? ', in base64' : ''}`,
        downloadButton(`${pathOf(message)}/body`, {}, `${message._id}.bin`, outcome)),
      ...excerpt(body, Boolean(truncated)),
    ]),
    ...excerpt(JSON.stringify(properties, null, 2)),
  ];
}

/** Read when it is opened, so that a body which cannot be read does not keep the list from showing. */
function content(message, outcome) {
  const inside = el('div', { class: 'stack' }, el('small', {}, 'Loading…'));
  const load = () => get(pathOf(message), {}).then(
    (whole) => inside.replaceChildren(...guarded(() => bodyAndProperties(whole, outcome))),
    (error) => fill(inside, el('small', { class: 'bad' }, error.message)));
  return el('details', { toggle: ({ target }) => target.open && load() }, el('summary', {}, 'Body and properties'), inside);
}

function reasonTable(chosen) {
  return table({
    key: ({ reason }) => reason,
    whenEmpty: el('div'),
    columns: [
      { label: 'Reason', cell: ({ reason }) => el('a', { href: rejectedLink(reason), 'aria-current': reason === chosen && 'true' }, reason) },
      { label: 'Messages', kind: 'number', cell: (group) => count(group.count) },
      { label: 'First', kind: 'number', cell: ({ first }) => moment(first) },
      { label: 'Last', kind: 'number', cell: ({ last }) => moment(last) },
    ],
  });
}

export function rejected({ query, signal }) {
  const outcome = notice();
  const total = el('p', { class: 'muted' });
  const reasons = reasonTable(query.reason);
  const byReason = el('section', { 'aria-label': 'Reasons', hidden: true }, reasons.node);
  const rows = table({
    key: ({ _id, reason }) => JSON.stringify([_id, reason]),
    whenEmpty: query.reason == null
      ? empty('Nothing was rejected', 'A message that cannot be stored is set aside here whole, with the reason.')
      : empty('None has this reason', 'They have been retried or discarded.'),
    columns: [
      {
        label: 'Message',
        cell: (message) => [feedName(message.routing_key), el('small', {}, moment(message.received))],
      },
      { label: 'Listener', cell: ({ listener }) => listener },
      { label: 'Reason', kind: 'wide', once: true, cell: (message) => el('div', {}, message.reason, content(message, outcome)) },
      key.may('admin') && {
        label: 'Actions',
        kind: 'action',
        once: true,
        cell: (message) => el('div', { class: 'buttons' },
          button({}, 'Retry', () => retry(message)),
          button({}, 'Discard', () => discard(message))),
      },
    ].filter(Boolean),
  });
  const { more, edit, reload } = paged({
    path: 'rejected', query: { order: 'newest', reason: query.reason }, itemsOf: (page) => page.rejected, rows, outcome, signal,
    onPage: showTotals,
  });

  let inAll = 0;
  let groups = [];
  const retryAllButton = button({ hidden: true }, 'Retry all', askToRetryAll);

  function showTotals(now) {
    ({ total: inAll, groups } = now);
    retryAllButton.hidden = inAll === 0 || query.reason != null || !key.may('admin');
    byReason.hidden = groups.length === 0;
    reasons.show(groups);
    const others = inAll - groups.reduce((sum, group) => sum + group.count, 0);
    fill(total,
      inAll > 0 && `${count(inAll)} in all${others > 0 ? `, ${count(others)} of them for rarer reasons` : ''}. `,
      query.reason == null ? inAll > 0 && 'The newest come first.' : 'Those of one reason are listed. ',
      query.reason != null && el('a', { href: rejectedLink() }, 'List all'));
  }

  function remove(message) {
    const without = (group) => (group.reason === message.group ? { ...group, count: group.count - 1 } : group);
    showTotals({ total: inAll - 1, groups: groups.map(without).filter((group) => group.count > 0) });
    edit((shown) => shown.filter(({ _id }) => _id !== message._id));
  }

  function showGone(message) {
    remove(message);
    outcome.show('warn', `${nameOf(message)} had been retried or discarded already.`);
  }

  async function retry(message) {
    const name = nameOf(message);
    try {
      const result = await send('POST', `${pathOf(message)}/retry`);
      remove(message);
      if (result.outcome === 'stored') outcome.show('good', `${name} is stored.`);
      else outcome.show('warn', `${name} is not stored: ${result.reason}.`);
    } catch (error) {
      if (error.status === 404) {
        showGone(message);
        return;
      }
      outcome.fail(error);
      if (error.status === 409) await reload();
    }
  }

  async function retryAll() {
    const sums = { stored: 0, filtered: 0, rejected: 0 };
    let failure = '';
    try {
      let after = null;
      do {
        const page = await send('POST', 'rejected/retry', { after });
        for (const kind of Object.keys(sums)) sums[kind] += page[kind];
        after = page.next;
      } while (after !== null && !signal.aborted);
    } catch (error) {
      failure = ` Then it stopped, perhaps after some more: ${error.message}`;
    }
    await reload();
    outcome.show(failure || sums.rejected ? 'bad' : 'good',
      `${count(sums.stored)} stored, ${count(sums.filtered)} dropped by the filter, ${count(sums.rejected)} refused again.${failure}`);
  }

  function discard(message) {
    ask(`Discard the message to ${feedName(message.routing_key)}?`, 'Discard', 'danger', [
      el('p', {}, `It was received ${moment(message.received)}. It is deleted, and cannot be retried.`),
    ], async () => {
      try {
        await send('DELETE', pathOf(message));
        remove(message);
        outcome.show('good', `${nameOf(message)} is discarded.`);
      } catch (error) {
        if (error.status !== 404) throw error;
        showGone(message);
      }
    });
  }

  function askToRetryAll() {
    ask('Retry every rejected message?', 'Retry all', 'primary', [
      el('p', {}, 'Those that are not shown yet are retried too. One that its listener’s filter now drops is deleted.'),
    ], retryAll);
  }

  function refresh() {
    outcome.clear();
    return reload();
  }

  return {
    nodes: [
      heading('Rejected', el('span', {},
        'Messages that the relay could not store. Those that a consumer failed to handle are ',
        el('a', { href: '#dead-letters' }, 'dead letters'), '.'),
        el('div', { class: 'buttons' },
          button({}, 'Refresh', refresh),
          retryAllButton)),
      outcome.node, byReason, total, el('section', { 'aria-label': 'Messages' }, rows.node), more,
    ],
  };
}
