import { el, once } from './dom.js';
import { focusHeading, notice } from './parts.js';

/**
 * Asks in a dialog. It stays open if `act(values)` gives false, or with the cause if that fails.
 * A request that is sent cannot be taken back, so the dialog cannot be closed while `act` runs.
 */
export function ask(title, verb, tone, content, act) {
  const outcome = notice();
  const submit = el('button', { class: tone }, verb);
  const cancel = el('button', { type: 'button', click: () => dialog.close() }, 'Cancel');
  const form = el('form', { class: 'stack' },
    el('h2', { id: 'question' }, title),
    ...content,
    outcome.node,
    el('div', { class: 'buttons' }, cancel, submit));
  const dialog = el('dialog', { 'aria-labelledby': 'question', cancel: (event) => cancel.disabled && event.preventDefault() }, form);

  // The second click of a double click must not confirm what the first has only asked about.
  submit.addEventListener('click', (event) => event.detail > 1 && event.preventDefault());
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

  const closed = new Promise((resolve) => {
    dialog.addEventListener('close', () => {
      // A browser closes a dialog on a second Escape, whatever the page wants.
      if (cancel.disabled) {
        dialog.showModal();
        return;
      }
      dialog.remove();
      if (document.activeElement === document.body) focusHeading();
      resolve();
    });
  });
  document.querySelector('main').append(dialog);
  dialog.showModal();
  return { form, submit, closed };
}
