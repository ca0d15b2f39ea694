import { command } from './api.js';
import { el } from './dom.js';
import { ask, field, input } from './parts.js';

const TYPES = ['topic', 'direct', 'fanout', 'headers'];

/** The parameters of `add`. What is left empty is left out, so the relay's defaults hold. */
function spec(form) {
  const given = (name) => form[name].trim() || undefined;
  const exchange = given('exchange');
  const keys = form.keys.split(',').map((key) => key.trim()).filter(Boolean);
  if (!exchange && keys.length) throw new Error('Routing keys need an exchange.');
  if (!exchange && !given('queue')) throw new Error('Name an exchange, a queue, or both.');
  return {
    id: given('listener'),
    queue: given('queue'),
    exchange: exchange && { exchange, type: given('type') },
    binding: exchange && (keys.length ? keys : [undefined]).map((key) => ({ exchange, 'routing-key': key })),
    command: { feed: given('feed'), filter: given('filter') },
  };
}

export function askToAdd(outcome) {
  const types = el('select', { name: 'type' },
    el('option', { value: '' }, 'automatic'),
    ...TYPES.map((type) => el('option', {}, type)));
  ask('Add a listener', 'Add', 'primary', [
    field('Name', input({ name: 'listener', placeholder: 'posts' }), 'A listener that has this name is replaced.'),
    el('div', { class: 'pair' }, field('Exchange', input({ name: 'exchange' })), field('Type', types)),
    field('Routing keys', input({ name: 'keys', placeholder: '#' }), 'Separated by commas, as in user.*, order.#'),
    field('Queue', input({ name: 'queue' }), 'Left empty, the relay keeps a durable queue of its own.'),
    el('div', { class: 'pair' },
      field('Filter', input({ name: 'filter' }), 'Such as kind=post&text'),
      field('Feed', input({ name: 'feed', placeholder: '${routing_key}' }))),
  ], async (form) => {
    const { id, queue, warnings = [] } = await command('add', spec(form));
    outcome.show(warnings.length ? 'warn' : 'good', [`Added ${id}, on the queue ${queue}.`, ...warnings].join(' '));
  });
}

export function askToRemove(id, outcome) {
  ask(`Remove ${id}?`, 'Remove', 'danger', [
    el('p', { class: 'muted' },
      'Stored messages stay. A queue that you named stays too; the relay’s own is drained into CouchDB, then deleted.'),
  ], async () => {
    const { removed } = await command('remove', { id });
    if (removed) outcome.show('good', `Removed ${id}.`);
    else outcome.show('warn', `${id} is not in the config document, so nothing changed.`);
  });
}
