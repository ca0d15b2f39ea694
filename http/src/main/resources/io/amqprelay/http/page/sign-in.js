import { get, key } from './api.js';
import { el, once } from './dom.js';
import { field, input, notice } from './parts.js';

export function signIn(enter, cause) {
  const outcome = notice();
  const secret = input({
    name: 'key', type: 'password', required: true, pattern: '\\s*[!-~]+\\s*', title: 'ASCII characters, with no space',
  });
  const submit = el('button', { class: 'primary' }, 'Open');
  if (cause) outcome.fail(cause);

  async function check() {
    key.set(secret.value.trim());
    try {
      await get('status', {});
      enter();
    } catch (error) {
      key.forget();
      outcome.fail(error);
    }
  }

  return el('form', { class: 'card stack sign-in', submit: once(submit, check) },
    el('h1', {}, 'Open this relay'),
    field('API key', secret, 'One of RELAY_API_KEYS, with the right to read. It is remembered until this tab closes.'),
    outcome.node,
    submit);
}
