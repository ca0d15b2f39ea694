// The dialog that sends a dead letter back with a changed body or changed headers.
import { parse, post, request, withUnknownOutcome } from './api.js';
import { ask } from './dialog.js';
import { el, fill } from './dom.js';
import { placeName } from './format.js';
import { field, input } from './parts.js';

/** The relay takes an edit of at most this size. */
const MAX_BYTES = 512 * 1024;

/** What a failure or the relay has added. The relay leaves these out of a copy, so the form does not offer them. */
const ADDED_HEADER =
  /^(x-death$|x-(first|last)-death-|x-(delivery|acquired)-count$|x-(exception|original|relay)-|MT-(Fault-|Reason$)|NServiceBus\.(ExceptionInfo\.|FailedQ$|TimeOfFailure$))/;

/** The body's text as it was sent, or unpacked; null if a text field cannot hold it. */
async function editableBody({ _id, format, unpacked, sent_as: sentAs, properties, _attachments }, db) {
  if (format === 'base64' || format === 'none' || sentAs?.format || _attachments?.body?.length > MAX_BYTES) return null;
  const path = `messages/${encodeURIComponent(_id)}/body`;
  const textOf = async (stored, charset) => {
    const bytes = await (await request(path, { db, stored }, {})).arrayBuffer();
    try {
      return new TextDecoder(charset, { fatal: true, ignoreBOM: true }).decode(bytes);
    } catch {
      return null;
    }
  };
  const charset = /charset="?([\w-]+)/i.exec(properties?.content_type)?.[1] ?? 'utf-8';
  const sent = unpacked ? null : await textOf(false, charset);
  return sent ?? (properties?.content_encoding ? textOf(true, 'utf-8') : null);
}

/** The headers that differ, with null for those that are removed. */
function changedHeaders(before, text) {
  let after;
  try {
    after = parse(text.trim() || '{}');
  } catch (error) {
    throw new Error(`Headers: ${error.message}`);
  }
  if (!JSON.stringify(after).startsWith('{'))
    throw new Error('Headers: give a JSON object, such as {"tenant": "acme"}.');
  const [old, now] = [before, after].map((headers) => new Map(Object.entries(headers)));
  return Object.fromEntries(
    [...new Set([...old.keys(), ...now.keys()])]
      .filter((name) => JSON.stringify(old.get(name)) !== JSON.stringify(now.get(name)))
      .map((name) => [name, now.get(name) ?? null]),
  );
}

const editor = (name, text, most) =>
  el(
    'textarea',
    {
      name,
      class: 'editor',
      spellcheck: 'false',
      rows: Math.min(most, text.split('\n').length + Math.ceil(text.length / 80) + 1),
    },
    text,
  );

/** The first press shows what will be sent where, and the second sends that. Resolves when the dialog closes. */
export async function askToEditAndRetry(letter, db, outcome) {
  const path = `dead-letters/${encodeURIComponent(letter._id)}/retry`;
  const body = await editableBody(letter, db);
  const headers = Object.fromEntries(
    Object.entries(letter.properties?.headers ?? {}).filter(([name]) => !ADDED_HEADER.test(name)),
  );
  const bodyField = body === null ? null : editor('body', body, 14);
  const review = el('section', { class: 'stack', 'aria-label': 'Review', 'aria-live': 'polite' });
  const shownBody = bodyField?.value;
  /** Where the copy goes, once the form has been reviewed as it now is. */
  let place = null;

  const typed = () => JSON.stringify([...new FormData(form)]);

  function changedBody() {
    if (bodyField?.value === shownBody) return undefined;
    // A text field turns every line's end into LF.
    return body.includes('\r\n') ? bodyField.value.replaceAll('\n', '\r\n') : bodyField.value;
  }

  async function reviewOrSend(values) {
    const changed = changedHeaders(headers, values.headers);
    const names = Object.keys(changed);
    const edit = {
      db,
      body: changedBody(),
      headers: names.length ? changed : undefined,
      to_queue: values.queue.trim() || undefined,
    };
    if (edit.body === undefined && !names.length)
      throw new Error('Nothing is changed. To send it as it is, choose Retry.');
    if (place !== null) {
      await post(path, edit).catch(withUnknownOutcome);
      outcome.show('good', `Sent the edited copy to ${place}.`);
      return true;
    }
    const asked = typed();
    const { to, warnings = [] } = await post(path, { ...edit, dry_run: true });
    // The answer is not about what was typed while it was on its way.
    if (typed() !== asked) return false;
    const parts = [edit.body !== undefined && 'body', ...names.map((name) => `header ${name}`)].filter(Boolean);
    place = placeName(to[0]);
    fill(
      review,
      el('p', {}, `A copy with a changed ${parts.join(', ')} goes to ${place}.`),
      ...warnings.map((warning) => el('p', { class: 'warn' }, `Warning: ${warning}.`)),
    );
    submit.textContent = 'Send';
    submit.scrollIntoView({ block: 'nearest' });
    return false;
  }

  const { form, submit, closed } = ask(
    'Edit and retry',
    'Review',
    'primary',
    [
      el('p', { class: 'muted' }, 'The stored message stays as it is, and the edit is recorded beside it.'),
      bodyField
        ? field('Body', bodyField)
        : el('p', {}, 'The body is too large or not text, so only the headers can be edited here.'),
      field(
        'Headers',
        editor('headers', JSON.stringify(headers, null, 2), 7),
        'As a JSON object. The failure’s own headers are not sent.',
      ),
      field('To queue', input({ name: 'queue' }), 'Left empty, it goes back to where it failed.'),
      review,
    ],
    reviewOrSend,
  );
  form.addEventListener('input', () => {
    place = null;
    submit.textContent = 'Review';
    fill(review);
  });
  return closed;
}
