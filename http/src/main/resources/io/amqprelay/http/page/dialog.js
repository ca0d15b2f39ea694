import { el, once } from './dom.js';
import { modal } from './modal.js';
import { notice } from './parts.js';

/**
 * Asks in a dialog. It stays open if `act(values)` gives false, or with the cause if that fails.
 * A request that is sent cannot be taken back, so the dialog cannot be closed while `act` runs.
 */
export function ask(title, verb, tone, content, act) {
  const outcome = notice();
  const submit = el('button', { class: tone }, verb);
  const cancel = el('button', { type: 'button', click: () => dialog.close() }, 'Cancel');
  const form = el('form', { class: 'stack' },
    ...content,
    outcome.node,
    el('div', { class: 'buttons' }, cancel, submit));
  const dialog = modal(title, [form], { isBusy: () => cancel.disabled, parent: document.querySelector('main') });

  form.addEventListener('submit', once(submit, async () => {
    cancel.disabled = true;
    outcome.show('muted', 'Waiting for the relay. What is sent cannot be cancelled.');
    try {
      const done = await act(Object.fromEntries(new FormData(form))) !== false;
      outcome.clear();
      if (done) dialog.close();
    } catch (error) {
      outcome.fail(error);
    } finally {
      cancel.disabled = false;
    }
  }));

  return { form, submit, closed: dialog.closed };
}
