// The dialogs that add and edit a listener.
import { command, get } from './api.js';
import { ask } from './dialog.js';
import { el, fill } from './dom.js';
import { edited, factsOnlyIn, formValues } from './listen-spec.js';
import { factList, field, input } from './parts.js';
import { samplePreview } from './sample.js';

const TYPES = ['', 'topic', 'direct', 'fanout', 'headers'];

/** The relay's errors start with the path of a spec's key. */
const LABELS = [
  [/^id\b/, 'Name'],
  [/^exchange\[\d+]\.type/, 'Type'],
  [/^binding\[\d+]\.routing-key/, 'Routing keys'],
  [/^(exchange|binding)\[\d+](\.exchange)?(?=:)/, 'Exchange'],
  [/^queue(\.queue)?(?=:)/, 'Queue'],
  [/^command\.filter/, 'Filter'],
  [/^command\.where/, 'Where'],
  [/^command\.feed/, 'Feed'],
];

const labelled = (message) => LABELS.reduce((text, [path, label]) => text.replace(path, label), message);
const send = (method, spec) => command(method, spec).catch((error) => { throw new Error(labelled(error.message)); });
const warningText = (warning) => `Warning: ${warning}.`;
const warningLines = (warnings) => warnings.map((warning) => el('p', { class: 'warn' }, warningText(warning)));
const inWords = ({ kind, name }) => `the ${kind} ${name}`;

async function savedSpec(id) {
  const { listeners } = await get('listeners', {});
  return listeners.find(({ listener }) => listener.id === id)?.listener;
}

function fields(values) {
  const line = (label, name, hint, placeholder) => field(label,
    input(name in values ? { name, value: values[name], placeholder } : { name, disabled: true, placeholder: 'stays as it is' }),
    name in values ? hint : 'This form cannot show it; change it with apply.');
  const types = el('select', { name: 'type', disabled: !('type' in values) },
    ...[...new Set([...TYPES, values.type ?? ''])].map((type) =>
      el('option', { value: type, selected: type === values.type }, type || 'automatic')));
  return [
    el('div', { class: 'pair' }, line('Exchange', 'exchange'), field('Type', types)),
    line('Routing keys', 'keys', 'Separated by commas or spaces, as in user.*, order.#', '#'),
    line('Queue', 'queue', 'Left empty, the relay keeps a durable queue of its own.'),
    el('div', { class: 'pair' },
      line('Filter', 'filter', 'Such as kind=post&text'),
      line('Feed', 'feed', 'Such as user.${body.from}', '${routing_key}')),
    line('Where', 'where', 'Such as double(body.total) > 100'),
    el('div', { class: 'checked' },
      el('input', {
        type: 'checkbox', name: 'dead-letters', id: 'field-dead-letters', checked: values.deadLetters, 'aria-describedby': 'dead-letters-hint',
      }),
      el('label', { for: 'field-dead-letters' }, 'Its messages are dead letters'),
      el('small', { id: 'dead-letters-hint' }, 'For a dead-letter exchange or an error queue. They can then be retried.')),
  ];
}

/** The fields for a spec, with a preview of what they would do. */
function specFields(spec) {
  const sample = samplePreview(
    () => edited(spec, Object.fromEntries(new FormData(node.closest('form')))),
    (error) => labelled(error.message));
  const node = el('div', { class: 'stack', input: sample.clear }, ...fields(formValues(spec)), sample.node);
  return node;
}

/** Shows what a command did, and its warnings. */
export function showResult(outcome, sentences, warnings = []) {
  outcome.show(warnings.length ? 'warn' : 'good', [...sentences, ...warnings.map(warningText)].join(' '));
}

function report(outcome, verb, { id, queue, created = [], warnings }) {
  showResult(outcome, [`${verb} ${id}, on the queue ${queue}.`, ...created.map((item) => `Created ${inWords(item)}.`)], warnings);
}

/** What the relay's check says that a spec would do, beside storing messages. */
const findings = ({ missing = [], replaces, leaves, warnings = [] }, backlogText) => [
  ...missing.map((item) => el('p', {}, `This creates ${inWords(item)}.`)),
  replaces?.['built-in'] && el('p', { class: 'warn' }, `This takes the place of the built-in listener ${replaces.listener.id}.`),
  leaves && el('p', { class: 'warn' }, [leaves.text, backlogText?.()].filter(Boolean).join(' ')),
  ...warningLines(warnings),
].filter(Boolean);

/**
 * A spec with findings takes a second press, since a misspelt exchange would be created, and a wrong filter drops
 * messages from its first moment. `added(id)` is called once the listener is saved.
 */
export function askToAdd(outcome, added) {
  const review = el('section', { class: 'stack', 'aria-label': 'Findings', 'aria-live': 'polite' });
  let reviewed = null;
  const { form, submit } = ask('Add a listener', 'Add', 'primary', [
    field('Name', input({ name: 'listener', placeholder: 'posts' })),
    specFields({}),
    review,
  ], async (values) => {
    const id = values.listener.trim() || undefined;
    const spec = { id, ...edited({}, values) };
    const checked = await send('check', spec);
    const { warnings = [], replaces } = checked;
    // The command would overwrite that listener, and unbind all that this form does not repeat.
    if (replaces && !replaces['built-in']) {
      throw new Error(`Name: there is a listener ${replaces.listener.id}. To change it, open it and choose Edit.`);
    }
    const found = findings(checked);
    const shown = JSON.stringify([spec, found.map((line) => line.textContent)]);
    if (found.length && shown !== reviewed) {
      fill(review, ...found);
      reviewed = shown;
      submit.textContent = warnings.length || replaces ? 'Add anyway' : 'Create and add';
      submit.scrollIntoView({ block: 'nearest' });
      return false;
    }
    const result = await send('add', spec);
    report(outcome, 'Added', result);
    added(result.id);
    return true;
  });
  form.addEventListener('input', () => {
    reviewed = null;
    submit.textContent = 'Add';
    fill(review);
  });
}

function changes(spec, next) {
  const part = (title, items) => items.length > 0 && el('div', {}, el('h3', {}, title), factList(items));
  return [
    part('Removed', factsOnlyIn(spec, next)),
    part('Added', factsOnlyIn(next, spec)),
  ];
}

/** The first press shows what will change, and the second saves that. Resolves when the dialog closes. */
export function askToEdit(saved, backlogText, outcome) {
  const spec = saved.listener;
  const review = el('section', { class: 'stack', 'aria-label': 'Changes', 'aria-live': 'polite' });
  let reviewed = null;
  const { form, submit, closed } = ask(`Edit ${spec.id}`, 'Review', 'primary', [specFields(spec), review], async (values) => {
    const next = edited(spec, values);
    if (JSON.stringify(next) !== reviewed) {
      if (!factsOnlyIn(spec, next).length && !factsOnlyIn(next, spec).length) throw new Error('Nothing is changed.');
      const checked = await send('check', next);
      fill(review, ...changes(spec, next), ...findings(checked, backlogText));
      reviewed = JSON.stringify(next);
      submit.textContent = 'Save';
      submit.scrollIntoView({ block: 'nearest' });
      return false;
    }
    if (JSON.stringify(await savedSpec(spec.id)) !== JSON.stringify(spec)) {
      throw new Error(`${spec.id} has been changed or removed meanwhile, so nothing is saved. Cancel to see it as it is now.`);
    }
    report(outcome, 'Changed', await send('add', next));
    return true;
  });
  form.addEventListener('input', () => {
    reviewed = null;
    submit.textContent = 'Review';
    fill(review);
  });
  return closed;
}
