// Small pieces that several views share.
import { el, fill, once } from './dom.js';

const TONES = { running: 'good', live: 'good', waiting: 'warn', draining: 'warn', paused: 'warn', failed: 'bad' };

export const state = (name) => el('span', { class: `state ${TONES[name] ?? 'muted'}` }, name);

export const heading = (title, about, ...actions) =>
  el('div', { class: 'heading' },
    el('div', {}, el('h1', { tabindex: -1 }, title), el('p', { class: 'muted' }, about)),
    ...actions);

export const empty = (title, advice) =>
  el('div', { class: 'empty' }, el('h2', {}, title), el('p', {}, advice));

/** A line for the outcome of an action, which screen readers announce. */
export function notice() {
  const node = el('div', { class: 'notice', role: 'status' });
  const show = (tone, text) => fill(node, el('p', { class: tone }, text));
  return {
    node,
    show,
    clear: () => fill(node),
    fail: (error) => error.name === 'AbortError' || show('bad', error.message),
  };
}

export const input = (attributes) =>
  el('input', { autocomplete: 'off', autocapitalize: 'off', spellcheck: 'false', ...attributes });

export function field(label, control, hint) {
  control.id = `field-${control.name}`;
  if (hint) control.setAttribute('aria-describedby', `${control.id}-hint`);
  return el('div', { class: 'field' },
    el('label', { for: control.id }, label),
    control,
    hint && el('small', { id: `${control.id}-hint` }, hint));
}

/** Asks in a dialog, which stays open with the cause if `act` fails. */
export function ask(title, verb, tone, content, act) {
  const outcome = notice();
  const submit = el('button', { class: tone }, verb);
  const form = el('form', { class: 'stack' },
    el('h2', { id: 'question' }, title),
    ...content,
    outcome.node,
    el('div', { class: 'buttons' },
      el('button', { type: 'button', click: () => dialog.close() }, 'Cancel'),
      submit));
  const dialog = el('dialog', { 'aria-labelledby': 'question', close: () => dialog.remove() }, form);
  form.addEventListener('submit', once(submit, () =>
    act(Object.fromEntries(new FormData(form))).then(() => dialog.close(), outcome.fail)));
  document.querySelector('main').append(dialog);
  dialog.showModal();
}
