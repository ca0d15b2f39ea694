// Sends stored messages back in a dialog: a dry run, a confirmation, and then short calls with progress between them.
import { longCall, pairsOf } from './api.js';
import { el, fill } from './dom.js';
import { count, counted, placeName, unjudgedText } from './format.js';
import { modal } from './modal.js';
import { field, input, line } from './parts.js';

/** Stop takes effect between two calls. */
const CALL_SECONDS = 2;
const REASONS_SHOWN = 5;
const SUMMED = ['sent', 'skipped', 'inexact', 'may-have-repeated'];

/** The controls that every send has, and the parameters that they give. */
export function sendOptions() {
  const rate = input({ name: 'rate', inputmode: 'decimal', placeholder: 'No limit' });
  const withoutUser = el('input', { type: 'checkbox' });
  return {
    nodes: [
      field('Messages a second', rate),
      el('label', { class: 'tick' }, withoutUser, 'Leave out user_id, which the broker checks'),
    ],
    query: () => ({
      rate: rate.value.trim().replace(/^(\d*),(\d{1,2})$/, '$1.$2') || null,
      without_user_id: withoutUser.checked || null,
    }),
  };
}

function added(total, answer) {
  return {
    ...Object.fromEntries(SUMMED.map((name) => [name, (total[name] ?? 0) + (answer[name] ?? 0)])),
    reasons: [...(total.reasons ?? []), ...(answer['skipped-messages'] ?? [])].slice(0, REASONS_SHOWN),
    warnings: [...new Set([...(total.warnings ?? []), ...(answer.warnings ?? [])])],
  };
}

function remarks({ skipped, reasons, inexact, warnings, 'may-have-repeated': repeated }) {
  return [
    skipped > 0 && line('warn', `Skipped: ${count(skipped)}${skipped > reasons.length ? ', such as these' : ''}.`),
    skipped > 0 && el('ul', {}, ...reasons.map(({ id, reason }) => el('li', {}, `${id}: ${reason}`))),
    repeated > 0 && line('warn', `May have been sent twice, after a run that was cut off: ${count(repeated)}.`),
    inexact > 0 && line('warn', `With the stored value, since the sender’s bytes are not kept: ${count(inexact)}.`),
    ...warnings.map((warning) => line('warn', `Warning: ${warning}`)),
  ];
}

function planNodes(plan, noun) {
  return [
    plan.sent === 0 && line('', `There is no ${noun} to send.`),
    ...plan.to.map((place) =>
      el(
        'p',
        {},
        el('strong', {}, counted(place.count, noun)),
        ' will go to ',
        el('strong', {}, placeName(place)),
        '.',
      ),
    ),
    plan.unjudged > 0 && line('warn', unjudgedText(plan.unjudged)),
    ...remarks(added({}, plan)),
  ];
}

/**
 * Runs a sending route, such as `messages/republish` or `dead-letters/retry`, in a dialog.
 * `query` is an object or a list of pairs. `about` are nodes that stand above the dry run's answer.
 * `choices` is `{nodes, query()}`: controls that add to the query, and are filled in before the dry run.
 * Resolves when the dialog closes.
 */
export function sendRun({ path, query, title, verb, noun = 'message', about = [], choices }) {
  const report = el('div', { class: 'stack report', role: 'status' });
  const progress = el('progress', { hidden: true, 'aria-label': 'Progress' });
  const controls = el('fieldset', { class: 'stack', input: askForCheck }, ...choices.nodes);
  const close = el('button', { type: 'button', click: () => dialog.close() }, 'Cancel');
  const main = el('button', { class: 'primary' });
  const form = el('form', { class: 'stack', submit }, controls, progress, report);
  form.append(el('div', { class: 'buttons' }, close, main));
  const dialog = modal(title, [...about, form], { isBusy: () => isSending });
  let action = null;
  let checking = null;
  let isSending = false;
  let total = null;

  function submit(event) {
    event.preventDefault();
    // Enter in a field asks for the dry run, and never confirms it.
    if (action !== check && controls.contains(document.activeElement)) main.focus();
    else action?.();
  }

  function offer(label, work) {
    main.textContent = label;
    main.ariaDisabled = work ? null : 'true';
    action = work;
  }

  function askForCheck() {
    checking?.abort();
    fill(report);
    offer('Check', check);
  }

  async function check() {
    checking = new AbortController();
    const signal = AbortSignal.any([checking.signal, dialog.signal]);
    const asked = [...pairsOf(query), ...pairsOf(choices.query())];
    offer('Check', null);
    fill(report, line('muted', 'Counting what would be sent…'));
    try {
      const plan = await longCall('POST', path, [...asked, ['dry_run', true]], signal);
      fill(report, ...planNodes(plan, noun));
      if (plan.sent === 0) offer('Check', check);
      else offer(`${verb} ${counted(plan.sent, noun)}`, () => run(asked, plan, plan.start));
    } catch (error) {
      if (signal.aborted) return;
      fill(report, line('bad', error.message));
      offer('Check', check);
    }
  }

  async function run(asked, plan, start) {
    let resume = start;
    let isStopped = false;
    let failure = null;
    const sentSoFar = () => `${count(total.sent)} of ${counted(plan.sent, noun)}`;
    total ??= added({}, {});
    isSending = close.disabled = controls.disabled = true;
    progress.hidden = false;
    progress.max = plan.sent + plan.skipped;
    offer('Stop', () => {
      isStopped = true;
      offer('Stopping…', null);
    });
    main.focus();
    try {
      do {
        progress.value = total.sent + total.skipped;
        fill(report, line('', `Sent ${sentSoFar()} so far. Keep this tab open.`));
        const answer = await longCall('POST', path, [...asked, ['seconds', CALL_SECONDS], ['resume', resume]]);
        total = added(total, answer);
        resume = answer.next;
      } while (resume && !isStopped);
    } catch (error) {
      failure = error;
    }
    total.finished = !failure && !resume;
    progress.value = total.finished ? progress.max : total.sent + total.skipped;
    isSending = close.disabled = false;
    close.textContent = 'Close';
    fill(
      report,
      total.finished ? line('good', `Sent ${counted(total.sent, noun)}.`) : line('', `Stopped after ${sentSoFar()}.`),
      failure && line('bad', failure.message),
      failure && line('warn', 'The call that failed may have sent more, and Continue may send those again.'),
      total.finished && total.sent !== plan.sent && line('warn', `The check had counted ${count(plan.sent)}.`),
      plan.unjudged > 0 && line('warn', unjudgedText(plan.unjudged)),
      ...remarks(total),
    );
    offer('Continue', total.finished ? null : () => run(asked, plan, resume));
    main.hidden = total.finished;
    close.focus();
  }

  askForCheck();
  return dialog.closed;
}
