import { el } from './dom.js';
import { moment, shortened } from './format.js';

const PREVIEW = 280;
const WHOLE = 100_000;

function preview({ format, body }) {
  if (body === undefined) return format === 'attachment' ? '(stored as an attachment)' : '(no body stored)';
  if (format === 'base64') return `(binary) ${body}`;
  return (format === 'text' ? body : JSON.stringify(body)) || '(empty)';
}

/** Only text is held, cut to a size, so that a feed of large messages does not fill the tab's memory. */
function item(message, fresh) {
  const whole = shortened(JSON.stringify(message, null, 2), WHOLE);
  const details = el('details', {},
    el('summary', {},
      el('time', { datetime: message.received }, moment(message.received)),
      el('code', {}, shortened(preview(message), PREVIEW))));
  details.addEventListener('toggle', () => details.append(el('pre', {}, whole)), { once: true });
  return el('li', { class: fresh && 'fresh' }, details);
}

/** Messages, newest first and each once, in whatever order they are added. */
export function messageList() {
  const node = el('ol', { class: 'messages', 'aria-label': 'Messages' });
  const shown = [];
  const ids = new Set();

  function add(message, fresh) {
    if (ids.has(message._id)) return;
    const entry = { id: message._id, seq: message.seq, received: message.received, node: item(message, fresh) };
    const at = shown.findLastIndex(({ seq }) => seq >= entry.seq) + 1;
    node.insertBefore(entry.node, shown[at]?.node ?? null);
    shown.splice(at, 0, entry);
    ids.add(entry.id);
  }

  /** Drops all but the newest `size`, and says whether any went. */
  function keep(size) {
    const dropped = shown.splice(size);
    for (const entry of dropped) {
      entry.node.remove();
      ids.delete(entry.id);
    }
    return dropped.length > 0;
  }

  return { node, add, keep, oldest: () => shown.at(-1) };
}
