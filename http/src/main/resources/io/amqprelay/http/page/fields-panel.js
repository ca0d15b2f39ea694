// The fields of a selection's messages, each with its commonest values.
import { longCall } from './api.js';
import { el, fill } from './dom.js';
import { shortPath } from './field-path.js';
import { count, counted, valueText, visibleName } from './format.js';
import { input } from './parts.js';
import { repeated } from './repeated.js';

const VALUES = 6;
const WIDE = '(min-width: 60rem)';

/** The paths that are unfolded, which stay so from one search to the next. */
const unfolded = new Set(['feed']);

const rank = ({ path }) => [/^feed$/, /^body\b/, /^failure\./, /^properties\./, /^/].findIndex((it) => it.test(path));

function valueItem({ value, count: number }, messages, narrow) {
  const text = valueText(value);
  const parts = [el('span', { class: 'name' }, text), el('span', { class: 'muted' }, ` ${count(number)}`)];
  const item = narrow
    ? el('button', { type: 'button', class: 'value', title: `Narrow to ${text}`, click: () => narrow(value) }, ...parts)
    : el('span', { class: 'value', title: text }, ...parts);
  item.style.setProperty('--share', number / messages);
  return el('li', {}, item);
}

/** `switches` are `{label, isOn(path), toggle(path)}`. `narrower(path)` gives a function that narrows by a value, if any. */
export function fieldsPanel({ selection, switches, narrower, signal }) {
  const basis = el('small', {}, 'Loading…');
  const find = input({ type: 'search', 'aria-label': 'Find a field', placeholder: 'Find a field', input: showFound });
  const list = el('div', { class: 'field-list' });
  const inside = el('div', { class: 'inside' }, find, basis, list);
  const summary = el('summary', {}, 'Fields');
  const node = el('details', { class: 'card fields', open: matchMedia(WIDE).matches }, summary, inside);
  let items = [];
  let buttons = [];
  let isStale = true;

  function showFound() {
    const part = find.value.trim().toLowerCase();
    for (const item of items) item.node.hidden = !item.path.toLowerCase().includes(part);
  }

  function showSwitches() {
    for (const { button, isOn } of buttons) button.ariaPressed = isOn();
  }

  function switchButton(path, { label, isOn, toggle }) {
    const button = el('button', { type: 'button', click: () => toggle(path) }, label);
    buttons.push({ button, isOn: () => isOn(path) });
    return button;
  }

  function fieldItem({ path, types, count: number, values }, messages) {
    const name = visibleName(shortPath(path));
    const narrow = narrower(path);
    const details = el(
      'details',
      { open: unfolded.has(path), toggle: () => (details.open ? unfolded.add(path) : unfolded.delete(path)) },
      el(
        'summary',
        { title: `${name}: ${types.join(', ')}` },
        el('span', { class: 'name' }, name),
        el('span', { class: 'muted' }, ` ${count(number)}`),
      ),
      el('ul', {}, ...values.map((value) => valueItem(value, messages, narrow))),
      !values.length && el('small', {}, 'Its values are null, or too long to list.'),
      el('div', { class: 'ways' }, ...switches.map((each) => switchButton(path, each))),
    );
    return { path, node: details };
  }

  async function load() {
    isStale = false;
    const query = [...selection, ['limit', VALUES]];
    const { messages, sampled, truncated, fields } = await longCall('GET', 'messages/fields', query, signal);
    // Nothing moves under the pointer or the focus.
    isStale = items.length > 0 && list.matches(':hover, :focus-within');
    if (isStale) return;
    const source = counted(messages, 'message');
    const extent = sampled ? `A sample: counted in the newest ${source}.` : `Counted in ${source}.`;
    fill(basis, truncated ? `${extent} Some paths or values are left out.` : extent);
    buttons = [];
    items = fields.sort((a, b) => rank(a) - rank(b)).map((field) => fieldItem(field, messages));
    list.replaceChildren(...items.map((item) => item.node));
    showSwitches();
    showFound();
  }

  const fail = (error) => fill(basis, el('span', { class: 'bad' }, `The fields are not known: ${error.message}`));
  const read = repeated(load, { signal, restMs: 10_000, fail });
  let isStarted = false;

  /** A folded panel asks for nothing. */
  function refresh() {
    isStarted = isStale = true;
    if (node.open) read();
  }

  const catchUp = () => isStarted && isStale && refresh();
  node.addEventListener('toggle', catchUp);
  node.addEventListener('pointerleave', catchUp);
  const follow = ({ matches }) => node.toggleAttribute('open', matches);
  matchMedia(WIDE).addEventListener('change', follow, { signal });
  return { node, refresh, showSwitches };
}
