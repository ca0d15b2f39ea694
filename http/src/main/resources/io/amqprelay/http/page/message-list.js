import { bodySize, bodyText, bodyView, excerpt } from './body.js';
import { arrange, el } from './dom.js';
import { bytes, feedName, moment, shortened } from './format.js';
import { factList } from './parts.js';
import { messagesLink } from './selection-form.js';

const PREVIEW = 280;

function preview(message) {
  const text = bodyText(message);
  if (text !== undefined) return shortened(`${message.format === 'base64' ? '(binary) ' : ''}${text}`, PREVIEW) || '(empty)';
  return message.format === 'attachment' ? `(an attachment of ${bytes(bodySize(message))})` : '(no body stored)';
}

function content(message, db) {
  const link = (name, value, text = value) => el('a', { href: messagesLink({ [name]: value, db: db || null }) }, text);
  const { body, original, ...rest } = message;
  const correlationId = message.properties?.correlation_id;
  return el('div', { class: 'stack padded' },
    factList([
      ...[message.feed].flat().map((feed) => ['Feed', link('feed', feed, feedName(feed))]),
      ...(correlationId ? [['Correlation', link('correlation_id', correlationId)]] : []),
    ]),
    bodyView(message, db),
    el('h2', {}, 'The rest of the document'),
    el('div', {}, ...excerpt(JSON.stringify(rest, null, 2))));
}

function item(message, db, fresh, open) {
  const details = el('details', { open },
    el('summary', {},
      el('span', {},
        el('time', { datetime: message.received }, moment(message.received)),
        el('small', {}, shortened([message.feed].flat().map(feedName).join(', '), 60))),
      el('code', {}, preview(message))));
  const addContent = () => details.append(content(message, db));
  if (open) addContent();
  else details.addEventListener('toggle', addContent, { once: true });
  return el('li', { class: fresh && 'fresh' }, details);
}

/** One page of messages. A message that stays on it keeps its node. */
export function messageList(db) {
  const node = el('ol', { class: 'messages', 'aria-label': 'Messages' });
  let items = null;

  function show(messages, openIds = []) {
    const before = items;
    items = new Map(messages.map((message) =>
      [message._id, before?.get(message._id) ?? item(message, db, before !== null, openIds.includes(message._id))]));
    arrange(node, items.values());
  }

  const openIds = () => [...items ?? []].filter(([, each]) => each.firstChild.open).map(([id]) => id);
  return { node, show, openIds };
}
