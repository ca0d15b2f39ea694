// One dead letter: why it failed, its attempts, and the message.
import { get } from './api.js';
import { bodyView, excerpt } from './body.js';
import { deadLetterActions } from './dead-letter-actions.js';
import { deadLettersLink } from './dead-letter-parts.js';
import { el, fill, guarded } from './dom.js';
import { count, moment, visibleName } from './format.js';
import { messagesLink } from './message-address.js';
import { empty, factList, heading, notice, state } from './parts.js';
import { poll } from './poll.js';

const CHANGES = { open: 'Reopened', retried: 'Retried', dismissed: 'Dismissed' };

/** A copy has the ids of its earlier attempts in a header, so a search for the id finds the later ones. */
async function readWithAttempts(id, db, signal) {
  const find = async (selection) => {
    const found = [];
    let before = null;
    do {
      const page = await get('dead-letters', { ...selection, db, limit: 20, before }, signal);
      found.push(...page.messages);
      before = page.next;
    } while (before !== null);
    return found;
  };
  const [letter] = await find({ id });
  if (!letter) return {};
  const [earlier, mentions] = await Promise.all([
    Promise.all((letter.failure.earlier ?? []).map(async (other) => (await find({ id: other }))[0] ?? { _id: other })),
    find({ value: id }),
  ]);
  const later = mentions.filter(({ failure }) => failure.earlier?.includes(id)).reverse();
  return { letter, attempts: [...earlier, letter, ...later] };
}

function stateChange({ state: to, at, by, note, edit }) {
  return [
    el('small', {}, `${edit ? 'Edited and retried' : CHANGES[to]} by ${by}, ${moment(at)}${note ? `: ${note}` : ''}`),
    edit &&
      el(
        'details',
        {},
        el('summary', {}, 'The edit'),
        ...(typeof edit.body === 'string' ? excerpt(edit.body) : []),
        ...(edit.headers ? excerpt(JSON.stringify(edit.headers, null, 2)) : []),
      ),
  ];
}

function attempt(letter, shown, db) {
  if (!letter.failure) return el('li', { class: 'muted' }, 'An earlier attempt is no longer stored.');
  const { _id, failure, received, state_change: change } = letter;
  const title = `Attempt ${count(failure.attempt)}`;
  return el(
    'li',
    { 'aria-current': _id === shown._id && 'true' },
    el(
      'div',
      { class: 'heading' },
      _id === shown._id ? el('b', {}, title) : el('a', { href: deadLettersLink({ id: _id, db }) }, title),
      state(letter.state),
    ),
    el(
      'small',
      {},
      `Failed ${moment(received)}${failure.reason === shown.failure.reason ? '' : `: ${failure.reason}`}`,
    ),
    ...(change ? stateChange(change) : []),
  );
}

function originText({ queue, exchange, routing_key: key }) {
  if (queue != null) return `The queue ${visibleName(queue)}`;
  return exchange == null
    ? 'Not known'
    : `The exchange ${visibleName(exchange)}, with the key ${visibleName(key ?? '')}`;
}

function failureFacts({ _id, failure, received, properties = {} }, db) {
  const { correlation_id: correlationId, message_id: messageId } = properties;
  return [
    factList(
      [
        ['Error', failure.exception ?? failure.reason],
        ['Origin', originText(failure)],
        ['Failed', moment(received)],
        correlationId && [
          'Correlation',
          el('a', { href: messagesLink({ correlation_id: correlationId, db }) }, visibleName(correlationId)),
        ],
        messageId && ['Message id', visibleName(messageId)],
        ['Id', _id],
      ].filter(Boolean),
    ),
    failure.stack_trace && el('h2', {}, 'Stack trace'),
    ...(failure.stack_trace ? excerpt(failure.stack_trace) : []),
  ];
}

const message = (letter, db) => [
  bodyView(letter, db),
  el(
    'details',
    {},
    el('summary', {}, 'Properties and headers'),
    ...excerpt(JSON.stringify(letter.properties ?? {}, null, 2)),
  ),
];

export function deadLetter({ query: { id, db }, signal }) {
  const failure = notice();
  const actions = deadLetterActions(() => refresh());
  const content = el('div', {}, el('p', { class: 'muted' }, 'Loading…'));
  const attempts = el('ol', { class: 'attempts' });
  const title = el('span', {}, 'Dead letter');
  const back = el('span', {}, el('a', { href: deadLettersLink({ db }) }, 'All groups'));
  let letter;
  let shownAttempts;

  const scope = () => ({
    selection: { id, db },
    number: 1,
    via: ['queue', 'exchange'].find((kind) => kind in letter.failure),
  });
  const whenOpen = [
    actions.retry('Retry', scope, true),
    actions.edit('Edit and retry', () => ({ letter, db })),
    actions.dismiss('Dismiss', scope),
  ];
  const reopen = actions.reopen('Reopen', scope);
  const buttons = el('div', { class: 'buttons', hidden: true }, ...whenOpen, reopen);

  const card = (label, ...children) => el('section', { class: 'card padded stack', 'aria-label': label }, ...children);

  function showMessage() {
    const { origin, reason } = letter.failure;
    fill(title, reason);
    fill(
      back,
      el('a', { href: deadLettersLink({ db }) }, 'All groups'),
      ' · ',
      el('a', { href: deadLettersLink({ origin, reason, state: 'open', db }) }, 'This group'),
    );
    content.replaceChildren(
      el(
        'div',
        { class: 'dead-letter' },
        el(
          'div',
          { class: 'stack' },
          card('Failure', ...guarded(() => failureFacts(letter, db))),
          card('Message', ...guarded(() => message(letter, db))),
        ),
        card('Attempts', el('h2', {}, 'Attempts'), attempts),
      ),
    );
  }

  const refresh = poll(() => readWithAttempts(id, db, signal), signal, failure, {
    show(answer) {
      const isNew = !letter;
      ({ letter } = answer);
      content.classList.remove('stale');
      content.hidden = false;
      buttons.hidden = !letter || !actions.allowed;
      if (!letter) {
        fill(
          content,
          el(
            'div',
            { class: 'card' },
            empty('There is no such dead letter', 'It may have expired, or have been erased.'),
          ),
        );
        return;
      }
      if (isNew) showMessage();
      for (const node of whenOpen) node.hidden = letter.state !== 'open';
      reopen.hidden = letter.state === 'open';
      // Made anew only after a change, so that an edit that is being read stays open.
      const now = JSON.stringify(answer.attempts.map((each) => [each._id, each.state, each.state_change?.at]));
      if (now !== shownAttempts)
        attempts.replaceChildren(...answer.attempts.flatMap((each) => guarded(() => attempt(each, letter, db))));
      shownAttempts = now;
    },
    markStale() {
      content.classList.add('stale');
      content.hidden = !letter;
    },
  });

  return { title: id, nodes: [heading(title, back, buttons), actions.outcome.node, failure.node, content] };
}
