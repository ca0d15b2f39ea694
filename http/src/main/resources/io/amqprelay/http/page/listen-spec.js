// A listen spec as words, and as the values of a form.
import { parse } from './api.js';

const COMMAND_LABELS = {
  db: 'Database', feed: 'Feed', filter: 'Filter', where: 'Where', drop: 'Drop',
  document: 'Document', body: 'Body', dedupe: 'Dedupe', 'dead-letters': 'Dead letters',
};
const COMMAND_FIELDS = ['filter', 'where', 'feed'];

const text = (value) => (typeof value === 'string' ? value : JSON.stringify(value));
const withSettings = (start, settings) =>
  (Object.keys(settings).length ? `${start} ${JSON.stringify(settings)}` : start);

function queueText({ queue, ...settings } = {}) {
  const unnamed = queue === undefined ? 'the relay’s own' : 'named by the broker';
  return withSettings(queue || unnamed, settings);
}

/** All that a spec says but its id, as pairs of a label and a text. */
export const facts = ({ queue, exchange = [], binding = [], command = {} }) => [
  ['Queue', queueText(queue)],
  ...exchange.map(({ exchange: name, ...settings }) => ['Exchange', withSettings(name, settings)]),
  ...binding.map(({ exchange: name, 'routing-key': key, ...settings }) =>
    ['Binding', withSettings(`${name}, key ${JSON.stringify(key)}`, settings)]),
  ...Object.entries(command).map(([name, value]) => [COMMAND_LABELS[name] ?? name, text(value)]),
];

/** The facts of one spec that the other lacks. */
export function factsOnlyIn(spec, other) {
  const others = new Set(facts(other).map(String));
  return facts(spec).filter((fact) => !others.has(String(fact)));
}

/** The form's values for a spec's one exchange; none if its bindings do not fit a list of keys. */
function sourceValues({ exchange = [], binding = [] }) {
  const names = new Set([...exchange, ...binding].map((each) => each.exchange));
  const keys = binding.map((each) => each['routing-key']);
  const fits = names.size <= 1 && exchange.length <= Math.min(1, binding.length)
    && binding.every((each) => !each.arguments) && keys.every((key) => /^[^,\s]+$/.test(key));
  return fits ? { exchange: [...names][0] ?? '', type: exchange[0]?.type ?? '', keys: keys.join(', ') } : {};
}

/** The form's values for a spec. A field is absent where one line of text cannot hold its value. */
export function formValues(spec) {
  const values = { ...sourceValues(spec), queue: spec.queue?.queue ?? '', deadLetters: spec.command?.['dead-letters'] === true };
  for (const name of COMMAND_FIELDS) {
    const value = spec.command?.[name] ?? '';
    if (typeof value === 'string' && !/[\r\n]/.test(value)) values[name] = value;
  }
  return values;
}

function source(spec, form) {
  const exchange = form.exchange.trim();
  const keys = form.keys.split(/[,\s]+/).filter(Boolean);
  if (!exchange && keys.length) throw new Error('Routing keys need an exchange.');
  if (!exchange) return { exchange: undefined, binding: undefined };
  const declared = spec.exchange?.find((each) => each.exchange === exchange);
  const onlyBound = !declared && !form.type && spec.binding?.[0]?.exchange === exchange;
  const anyKey = form.type === 'direct' ? '' : '#';
  return {
    exchange: onlyBound ? undefined : [{ ...declared, exchange, type: form.type || undefined }],
    binding: (keys.length ? keys : [anyKey]).map((key) => ({ exchange, 'routing-key': key })),
  };
}

/** The spec with the fields that were changed in the form. All else stays as it is. */
export function edited(spec, form) {
  const before = formValues(spec);
  const changed = (name) => name in before && form[name] !== before[name];
  const given = (name) => form[name].trim() || undefined;
  const next = { ...spec, command: { ...spec.command } };
  if (['exchange', 'type', 'keys'].some(changed)) Object.assign(next, source(spec, form));
  if (changed('queue')) next.queue = { ...spec.queue, queue: given('queue') };
  for (const name of COMMAND_FIELDS.filter(changed)) next.command[name] = given(name);
  // A form leaves out a box that is not ticked.
  if ('dead-letters' in form !== before.deadLetters) next.command['dead-letters'] = before.deadLetters ? undefined : true;
  if (!next.binding && !next.queue?.queue && ['exchange', 'queue'].some((name) => changed(name) || !spec.id)) {
    throw new Error('Name an exchange, a queue, or both.');
  }
  // This leaves out the keys that have no value.
  return parse(JSON.stringify(next));
}
