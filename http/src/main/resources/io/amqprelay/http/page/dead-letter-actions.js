// The buttons that retry, edit, dismiss and reopen dead letters.
import { key, request, withUnknownOutcome } from './api.js';
import { askToEditAndRetry } from './dead-letter-edit.js';
import { deadLetterCount } from './dead-letter-parts.js';
import { ask } from './dialog.js';
import { button, el } from './dom.js';
import { count, unjudgedText } from './format.js';
import { field, focusHeading, input, notice } from './parts.js';
import { sendOptions, sendRun } from './send-run.js';

const DISMISS = {
  path: 'dead-letters/dismiss',
  verb: 'Dismiss',
  done: 'Dismissed',
  about: 'Nothing is sent or deleted. What is dismissed no longer counts as open, and can be reopened.',
};
const REOPEN = {
  path: 'dead-letters/reopen',
  verb: 'Reopen',
  done: 'Reopened',
  about: 'Nothing is sent yet. If a retry has succeeded, another one repeats its work.',
};

const QUEUE_HINTS = {
  queue: 'Left empty, they go back to where they failed.',
  exchange: 'Left empty, they go to the exchange, and so to every queue that is bound there.',
};

/** The options are folded away unless the origin is no queue, since then the user may want to name one. */
function askToRetry({ selection, via }) {
  const queue = input({ name: 'queue', required: via == null });
  const more = sendOptions();
  const options = el(
    'details',
    { open: via !== 'queue' },
    el('summary', {}, 'Options'),
    el(
      'div',
      { class: 'stack' },
      field('To queue', queue, QUEUE_HINTS[via] ?? 'Their headers do not say where they failed.'),
      ...more.nodes,
    ),
  );
  const closed = sendRun({
    path: 'dead-letters/retry',
    query: Object.entries(selection).flatMap(([name, values]) => [values].flat().map((value) => [name, value])),
    title: 'Send back for another attempt',
    verb: 'Retry',
    noun: 'dead letter',
    about: [
      el('p', { class: 'muted' }, 'Each is sent as it first was. One that fails again comes back as a new open one.'),
    ],
    choices: {
      nodes: [options],
      query: () => ({ to_queue: queue.value.trim() || null, ...more.query() }),
    },
  });
  // Submitting starts the dry run, which needs no option where the origin is known.
  if (via != null) queue.form.requestSubmit();
  return closed;
}

function askToChange({ path, verb, done, about }, { selection, number }, outcome) {
  const content = [
    el('p', { class: 'muted' }, about),
    field('Note', input({ name: 'note', maxlength: 1000 }), 'Optional. It is kept with each dead letter.'),
  ];
  return ask(`${verb} ${deadLetterCount(number)}?`, verb, 'primary', content, async ({ note }) => {
    const body = JSON.stringify({ ...selection, note: note.trim() || null });
    const answer = await request(path, {}, { method: 'POST', body })
      .then((response) => response.json())
      .catch(withUnknownOutcome);
    const changed = answer[done.toLowerCase()];
    const remarks = [
      changed < number && !answer.warnings.length && 'The others had changed meanwhile.',
      ...answer.warnings.map((warning) => `Note that ${warning}.`),
      changed > number &&
        `That is more than the ${count(number)} that were counted, since others were stored or changed meanwhile.`,
      answer.unjudged > 0 && unjudgedText(answer.unjudged),
    ].filter(Boolean);
    outcome.show(remarks.length ? 'warn' : 'good', [`${done} ${deadLetterCount(changed)}.`, ...remarks].join(' '));
  }).closed;
}

/**
 * Makers of buttons, each from a label and a `scope()` that gives {selection, number, via} when it is pressed.
 * `reload()` is called after each dialog.
 */
export function deadLetterActions(reload) {
  const outcome = notice();
  const maker = (act) => (label, scope, isPrimary) => {
    const node = button({ class: isPrimary && 'primary' }, label, async () => {
      outcome.clear();
      await act(scope()).catch(outcome.fail);
      await reload();
      if (node.offsetParent === null) focusHeading();
    });
    return node;
  };
  return {
    outcome,
    allowed: key.may('retry'),
    retry: maker(askToRetry),
    edit: maker(({ letter, db }) => askToEditAndRetry(letter, db, outcome)),
    dismiss: maker((scope) => askToChange(DISMISS, scope, outcome)),
    reopen: maker((scope) => askToChange(REOPEN, scope, outcome)),
  };
}
