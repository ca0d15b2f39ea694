// The part of a listener's form that shows what a sample message would become.
import { post } from './api.js';
import { excerpt } from './body.js';
import { button, el, fill } from './dom.js';
import { field, input } from './parts.js';

/** `spec()` gives the spec as the form has it, and `explain(error)` words a failure. */
export function samplePreview(spec, explain) {
  const routingKey = input({ name: 'sample-key', placeholder: 'sample' });
  const body = el('textarea', { name: 'sample-body', rows: 3, spellcheck: 'false' });
  const result = el('div', { class: 'stack', role: 'status' });

  async function preview() {
    try {
      const { document, notes } = await post('listeners/preview',
        { listener: spec(), 'routing-key': routingKey.value || undefined, body: body.value });
      fill(result,
        ...notes.map((note) => el('p', { class: 'warn' }, note)),
        ...(document ? excerpt(JSON.stringify(document, null, 2)) : []));
    } catch (error) {
      fill(result, el('p', { class: 'bad' }, explain(error)));
    }
  }

  const node = el('details', {},
    el('summary', {}, 'Try a sample message'),
    el('div', { class: 'stack' },
      field('Sample’s routing key', routingKey, 'Bindings are not checked.'),
      field('Sample’s body', body),
      button({}, 'Preview', preview),
      result));
  return { node, clear: () => fill(result) };
}
