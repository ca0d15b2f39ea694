// Small pieces that several views share.
import { el, fill } from './dom.js';

const TONES = {
  running: 'good', live: 'good', polling: 'good', ready: 'good', recovered: 'good',
  waiting: 'warn', draining: 'warn', paused: 'warn', building: 'warn',
  open: 'bad', failed: 'bad', failing: 'bad', disabled: 'bad',
};

const GOOD_NEWS_MS = 15_000;

export const state = (name) => el('span', { class: `state ${TONES[name] ?? 'muted'}` }, name);

export const heading = (title, about, ...actions) =>
  el('div', { class: 'heading' },
    el('div', {}, el('h1', { tabindex: -1 }, title), el('p', { class: 'muted' }, about)),
    ...actions);

/** For when the control that had the focus is gone. */
export const focusHeading = () => document.querySelector('h1').focus({ preventScroll: true });

export const line = (tone, text) => el('p', { class: tone }, text);

export const empty = (title, advice) =>
  el('div', { class: 'empty' }, el('h2', {}, title), el('p', {}, advice));

/** A line for the outcome of an action, which screen readers announce. Good news goes after a while. */
export function notice() {
  const node = el('div', { class: 'notice', role: 'status' });

  function show(tone, text) {
    const shown = line(tone, text);
    if (tone !== 'good') return fill(node, shown);
    setTimeout(() => shown.remove(), GOOD_NEWS_MS);
    return node.replaceChildren(shown);
  }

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

/** Pairs of a label and a value. */
export const factList = (facts) =>
  el('dl', { class: 'facts' }, ...facts.flatMap(([label, value]) => [el('dt', {}, label), el('dd', {}, value)]));

/** Large figures side by side, from pairs of a label and a text. */
export const totalList = (totals) =>
  el('dl', { class: 'totals' }, ...totals.map(([label, value]) => el('div', {}, el('dt', {}, label), el('dd', {}, value))));

/** A relay that has not reached its servers lists nothing, which does not mean that there is nothing. */
export function emptyUnlessUnknown(title, advice) {
  const node = el('div');
  const unknown = () => empty('Not known', 'The relay cannot tell while it has the problem above.');
  return { node, showStatus: ({ problems }) => fill(node, problems.length ? unknown() : empty(title, advice)) };
}
