import { get, key, send } from './api.js';
import { downloadButton, excerpt } from './body.js';
import { ask } from './dialog.js';
import { button, el, fill } from './dom.js';
import { bytes, count, feedName, moment } from './format.js';
import { paged } from './paged.js';
import { empty, heading, notice } from './parts.js';
import { table } from './table.js';

const pathOf = (message) => `rejected/${encodeURIComponent(message._id)}`;
const nameOf = (message) => `The message to ${feedName(message.routing_key)}`;

function content(message, outcome) {
  const { format, body, truncated, properties } = message;
  return el('details', {},
    el('summary', {}, 'Body and properties'),
    el('div', { class: 'stack' },
      ...(body === undefined ? [el('small', {}, message.body_in_broker ? 'The body could not be redacted, and waits in RabbitMQ.' : 'The body was not kept.')] : [
        el('div', { class: 'heading' },
          `${bytes(message._attachments.body.length)}${format === 'base64' ? ', in base64' : ''}`,
          downloadButton(`${pathOf(message)}/body`, {}, `${message._id}.bin`, outcome)),
        ...excerpt(body, Boolean(truncated)),
      ]),
      ...excerpt(JSON.stringify(properties, null, 2))));
}

export function rejected({ signal }) {
  const outcome = notice();
  const total = el('p', { class: 'muted' });
  const rows = table({
    key: ({ _id, reason }) => JSON.stringify([_id, reason]),
    whenEmpty: empty('Nothing was rejected', 'A message that cannot be stored is set aside here whole, with the reason.'),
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
  let inAll = 0;
  const { more, edit, reload } = paged({
    path: 'rejected', query: { bodies: true }, itemsOf: (page) => page.rejected, rows, outcome, signal,
    onPage: (page) => showTotal(page.total),
  });

  function showTotal(now) {
    inAll = now;
    fill(total, inAll > 0 && `${count(inAll)} in all`);
  }

  function remove(message) {
    showTotal(inAll - 1);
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
      if (error.status === 409) await showNewReason(message).catch(outcome.fail);
    }
  }

  async function showNewReason(message) {
    const saved = await get(pathOf(message), {}, signal);
    edit((shown) => shown.map((other) => (other._id === saved._id ? saved : other)));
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
      heading('Rejected', 'Messages that were set aside. Fix the cause, then retry.',
        el('div', { class: 'buttons' },
          button({}, 'Refresh', refresh),
          key.may('admin') && button({}, 'Retry all', askToRetryAll))),
      outcome.node, total, rows.node, more,
    ],
  };
}
