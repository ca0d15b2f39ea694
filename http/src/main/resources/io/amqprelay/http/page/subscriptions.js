import { el, fill } from './dom.js';
import { count, moment } from './format.js';
import { empty, heading, notice, state } from './parts.js';
import { poll } from './poll.js';
import { table } from './table.js';

const subscriptionKey = (each) => JSON.stringify([each.event, each['server-id']]);
const muted = (text) => el('span', { class: 'muted' }, text);

const condition = (value) => value && el('small', {}, el('code', {}, typeof value === 'string' ? value : JSON.stringify(value)));

const failure = (last) => (last ? [last.reason, el('small', {}, moment(last.at))] : muted('None'));

function success(progress) {
  if (!progress) return '–';
  return progress['last-success'] ? moment(progress['last-success']) : muted('None noted');
}

function health({ disabled, 'last-failure': last, recovered }) {
  if (disabled) return state('disabled');
  if (!last) return state('no failure');
  return recovered ? [state('recovered'), el('small', {}, moment(recovered))] : state('failing');
}

export function subscriptions({ signal }) {
  const listOutcome = notice();
  const progressOutcome = notice();
  const delayed = el('p', { class: 'muted' });
  let progress = new Map();
  const progressOf = (each) => progress.get(subscriptionKey(each));
  const rows = table({
    key: subscriptionKey,
    whenEmpty: empty('No subscriptions', 'POST /subscribe/{event} has a service called whenever that event arrives.'),
    columns: [
      { label: 'Event', cell: ({ event, filter, where }) => [event, condition(filter), condition(where)] },
      { label: 'Subscriber', kind: 'wide', cell: (each) => [each['server-id'], el('small', {}, each.callback)] },
      { label: 'State', cell: health },
      { label: 'Queued', kind: 'number', cell: (each) => count(progressOf(each)?.queued) },
      { label: 'Last success', cell: (each) => success(progressOf(each)) },
      { label: 'Last failure', kind: 'wide', cell: (each) => failure(each['last-failure']) },
    ],
  });

  /** Without an answer, nothing is known. */
  function showProgress(answer) {
    progress = new Map(answer?.subscriptions.map((each) => [subscriptionKey(each), each]));
    fill(delayed, answer && `Waiting for a retry: ${count(answer.delayed)}. The broker counts these only for all subscriptions together.`);
    rows.updateCells();
  }

  poll('subscriptions', signal, listOutcome, { show: (answer) => rows.show(answer.subscriptions), markStale: rows.markStale });
  poll('subscriptions/progress', signal, progressOutcome, { show: showProgress, markStale: showProgress });
  return {
    nodes: [heading('Subscriptions', 'Webhooks, called for each event that matches.'), listOutcome.node, progressOutcome.node, rows.node, delayed],
  };
}
