// One listener on one queue: what it reads and stores, and the commands that apply to it.
import { command, get, key, search } from './api.js';
import { ask } from './dialog.js';
import { button, el, fill } from './dom.js';
import { count } from './format.js';
import { facts } from './listen-spec.js';
import { askToEdit, showResult } from './listener-form.js';
import { factList, focusHeading, heading, notice, state } from './parts.js';

export const listenerLink = ({ id, queue }) => `#listeners?${search({ id, queue })}`;

const BUILT_IN = 'It is built in, and runs while the HTTP API, a webhook or a gateway is on. It cannot be changed here.';
const DRAINING = 'The listener has left this queue. What waits in it is stored, and then the queue is deleted.';
const GONE = 'No listener of this name reads this queue.';

export function listener({ query, signal }) {
  const outcome = notice();
  const failure = notice();
  const about = el('p', { class: 'muted' });
  const health = el('section', { class: 'card padded', 'aria-label': 'State', hidden: true });
  const spec = el('section', { class: 'card padded', 'aria-label': 'Spec', hidden: true });
  const pause = button({}, 'Pause', () => change(setPaused));
  const actions = el('div', { class: 'buttons', hidden: true },
    button({}, 'Edit', () => change(edit)), pause, button({}, 'Remove', () => change(remove)));
  let { queue } = query;
  let status;
  let saved;
  // Whether to move to the listener's present queue, which an edit may have changed.
  let follow = queue == null;
  let loading = null;
  // The listener as it was last read. Once someone else changes it, a notice about it no longer holds.
  let known;
  let ownChanges = 0;
  const backlog = el('span');

  const running = () => status?.listeners.find((each) => each.id === query.id && each.queue === queue);
  const backlogText = () => `Its backlog is ${running()?.backlog == null ? 'not known' : count(running().backlog)}.`;

  async function load() {
    const { listeners, draining } = await get('listeners', {}, signal);
    const named = (each) => each.listener.id === query.id;
    if (follow) queue = listeners.find(named)?.queue ?? queue;
    follow = false;
    if (queue != null && !signal.aborted) history.replaceState(null, '', listenerLink({ id: query.id, queue }));
    const here = (each) => named(each) && each.queue === queue;
    saved = listeners.find(here);
    if (!ownChanges && JSON.stringify(saved) !== known) outcome.clear();
    known = JSON.stringify(saved);
    const shown = saved ?? draining.find(here);
    const builtIn = query.id === 'events' && running() && !listeners.some(named);
    fill(about, !saved && (((shown || running()?.state === 'draining') && DRAINING) || (builtIn && BUILT_IN) || GONE));
    fill(spec, shown && factList(facts(shown.listener)));
    spec.hidden = !shown;
    actions.hidden = !saved || !key.may('admin');
    fill(pause, saved?.paused ? 'Resume' : 'Pause');
    spec.classList.remove('stale');
    failure.clear();
  }

  function showFailure(error) {
    spec.classList.add('stale');
    failure.fail(error);
  }

  /** One read at a time, so that an older answer never replaces a newer one. */
  async function reload() {
    while (loading) await loading;
    loading = load().catch(showFailure).finally(() => { loading = null; });
    await loading;
  }

  async function change(work) {
    ownChanges++;
    await work().catch(outcome.fail);
    ownChanges--;
  }

  async function edit() {
    await askToEdit(saved, backlogText, outcome);
    await loading;
    follow = true;
    await reload();
  }

  async function setPaused() {
    const { paused, warnings } = await command(saved.paused ? 'resume' : 'pause', { id: query.id });
    showResult(outcome, [paused ? `Paused. Messages wait in ${queue}.` : 'Resumed.'], warnings);
    await reload();
  }

  async function remove() {
    const asked = saved;
    const fate = el('span', { 'aria-live': 'polite' }, 'Asking what becomes of the queue.');
    const answered = command('remove', { id: query.id, 'dry-run': true }).then(
      ({ leaves }) => fill(fate, leaves?.queue === asked.queue ? leaves.text : GONE),
      (error) => fill(fate, `What becomes of the queue is not known: ${error.message.replace(/\.$/, '')}.`));
    const { submit, closed } = ask(`Remove ${query.id}?`, 'Remove', 'danger', [
      el('p', {}, fate, ' ', backlog),
      el('p', { class: 'muted' }, 'Stored messages stay.'),
    ], async () => {
      // The command takes only the name, which may have moved to another queue.
      const { listeners } = await get('listeners', {});
      if (!listeners.some((each) => each.listener.id === query.id && each.queue === asked.queue)) {
        throw new Error(`${query.id} no longer reads ${asked.queue}, so nothing is removed.`);
      }
      const { removed } = await command('remove', { id: query.id });
      if (removed) outcome.show('good', `Removed ${query.id}.`);
      else outcome.show('warn', `${query.id} was removed already.`);
    });
    submit.disabled = true;
    answered.then(() => { submit.disabled = false; });
    await closed;
    await reload();
    if (actions.hidden) focusHeading();
  }

  function showStatus(latest) {
    status = latest;
    const now = running();
    fill(backlog, backlogText());
    health.hidden = !now;
    fill(health, now && factList([
      ['State', state(now.state)],
      ['Reads', now.queue],
      ['Backlog', count(now.backlog)],
      ...(now.error ? [['Error', el('span', { class: 'bad' }, now.error)]] : []),
      ...(now.warnings ?? []).map((warning) => ['Warning', warning]),
    ]));
    if (!loading) reload();
  }

  return {
    title: query.id,
    nodes: [heading(query.id, el('a', { href: '#listeners' }, 'All listeners'), actions), outcome.node, failure.node, about, health, spec],
    showStatus,
  };
}
