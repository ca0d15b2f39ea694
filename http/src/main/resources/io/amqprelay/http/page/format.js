const WHOLE = new Intl.NumberFormat();
const ROUGH = new Intl.NumberFormat(undefined, { maximumFractionDigits: 1 });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

export const count = (number) => (number == null ? '–' : WHOLE.format(number));

export const perSecond = (rate) =>
  (rate == null ? '–' : `${ROUGH.format(rate < 10 ? rate : Math.round(rate))}/s`);

export function bytes(size) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, size)) / 10));
  return `${ROUGH.format(size / 1024 ** power)} ${['bytes', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

export const moment = (iso) => (Number.isNaN(Date.parse(iso)) ? '–' : MOMENT.format(new Date(iso)));

export const shortened = (text, length) => (text.length > length ? `${text.slice(0, length)}…` : text);

export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;

export const unjudgedText = (number) =>
  `The conditions could not judge ${counted(number, 'message')}, which ${number === 1 ? 'is' : 'are'} left out.`;

const UNSEEN = /^ +| +$| {2,}|[^\S ]|[\p{Cc}\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069]/gu;
const SIGNS = { ' ': '␣', '\t': '⇥', '\n': '↵' };
const sign = (character) => SIGNS[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Puts signs for the spaces and other characters of a name that a browser would not show. */
export const visibleName = (name) => name.replace(UNSEEN, (run) => [...run].map(sign).join(''));

export const feedName = (name) => (name === '' ? '(no name)' : visibleName(name));

/** A queue or an exchange that messages go to or came from. */
export function placeName({ queue, exchange }) {
  if (queue != null) return `the queue ${visibleName(queue)}`;
  return exchange === '' ? 'the default exchange' : `the exchange ${visibleName(exchange)}`;
}

const UNITS = [['d', 86_400_000], ['h', 3_600_000], ['min', 60_000], ['s', 1000], ['ms', 1]];

export function duration(ms) {
  const [unit, size] = UNITS.find(([, each]) => ms >= each) ?? UNITS.at(-1);
  return `${ROUGH.format(ms / size < 10 ? ms / size : Math.round(ms / size))} ${unit}`;
}

/** A value of a field, as one line. */
export const valueText = (value) => (typeof value === 'string' ? visibleName(value) || '(empty)' : JSON.stringify(value));
