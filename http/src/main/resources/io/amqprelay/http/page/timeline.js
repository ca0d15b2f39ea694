// What a conversation's rows have besides those of any list: the time between steps, and a summary.
import { el } from './dom.js';
import { counted, duration } from './format.js';

/** A template may have put a field of its own under this name. */
export const failureOf = ({ failure }) => (typeof failure?.reason === 'string' ? failure : null);

const between = (earlier, later) => (later.seq - earlier.seq) / 1000;

/** For each row, oldest first, the milliseconds since the row before, and their share of the longest such wait. */
export function waitsOf(rows) {
  const waits = rows.map((row, index) => (index ? between(rows[index - 1], row) : null));
  const longest = waits.reduce((most, wait) => Math.max(most, wait ?? 0), 0);
  return waits.map((ms) => ({ ms, share: longest ? ms / longest : 0, isLongest: rows.length > 2 && ms === longest }));
}

export function stepCell({ ms, share, isLongest }) {
  const text = ms === null ? 'start' : `+${duration(ms)}`;
  const cell = el('span', { class: isLongest ? 'step longest' : 'step' }, text, isLongest && ', the longest');
  cell.style.setProperty('--share', share);
  return cell;
}

export function conversationSummary({ rows, next }) {
  if (!rows.length) return [];
  const failures = rows.filter(failureOf).length;
  return [
    `${next ? 'The first ' : ''}${counted(rows.length, 'step')} in ${duration(between(rows[0], rows.at(-1)))}, with `,
    el('span', { class: failures > 0 && 'bad' }, failures ? counted(failures, 'failure') : 'no failure'),
  ];
}
