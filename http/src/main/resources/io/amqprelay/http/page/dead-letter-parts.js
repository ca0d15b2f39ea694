// What the screens of the dead letters share.
import { get, relayTime, search } from './api.js';
import { bars } from './chart.js';
import { el } from './dom.js';
import { count, counted, moment, unjudgedText } from './format.js';

export const STATES = { open: 'Open', retried: 'Retried', dismissed: 'Dismissed' };

const MINUTE_MS = 60_000;

/** The times that a trend may cover, each as a number of spans. */
export const TRENDS = new Map([
  ['1h', { title: 'Last hour', spans: 30, minutes: 2 }],
  ['24h', { title: 'Last 24 hours', spans: 48, minutes: 30 }],
  ['30d', { title: 'Last 30 days', spans: 30, minutes: 24 * 60 }],
]);

export const trendOf = (query) => TRENDS.get(query.trend) ?? TRENDS.get('24h');

export const deadLettersLink = (query) => `#dead-letters?${search(query)}`.replace(/\?$/, '');

export const deadLetterCount = (number) => counted(number, 'dead letter');

export const groupKey = ({ origin, via, reason }) => JSON.stringify([origin, via, reason]);

export const sum = (groups, name) => groups.reduce((total, group) => total + group[name], 0);

/** The time of the newest dead letter. An action ends there, so that it leaves alone those that nobody has seen. */
export const newestOf = (groups) => new Date(Math.max(...groups.map(({ last }) => Date.parse(last)))).toISOString();

/** Every group of a selection, however old, each with the `arrivals` in each span of the trend. */
export async function readGroups(selection, { spans, minutes }, signal) {
  const spanMs = minutes * MINUTE_MS;
  const start = (Math.floor(relayTime() / spanMs) + 1 - spans) * spanMs;
  const [all, recent] = await Promise.all([
    get('dead-letters/groups', selection, signal),
    get('dead-letters/groups', { ...selection, since: new Date(start).toISOString(), per: `${minutes}m` }, signal),
  ]);
  const trends = new Map(recent.groups.map((group) => [groupKey(group), group.trend]));
  for (const group of all.groups) {
    group.arrivals = Array(spans).fill(0);
    for (const { at, count: arrived } of trends.get(groupKey(group)) ?? []) {
      // A new span may have begun meanwhile.
      group.arrivals[Math.min(spans - 1, Math.floor((Date.parse(at) - start) / spanMs))] += arrived;
    }
  }
  return { ...all, start };
}

export const trendBars = (arrivals, { title }) =>
  bars(arrivals, `${title}: ${deadLetterCount(arrivals.reduce((total, each) => total + each, 0))}`);

/** The arrivals of all groups together, above their time axis. */
export function trendChart({ groups, start }, trend) {
  const arrivals = Array.from({ length: trend.spans }, (_, span) =>
    sum(
      groups.map((group) => group.arrivals),
      span,
    ),
  );
  const span = trend.minutes < 60 ? `${trend.minutes} minutes` : 'a day';
  return el(
    'div',
    { class: 'trend' },
    trendBars(arrivals, trend),
    el(
      'small',
      {},
      el('span', {}, moment(new Date(start).toISOString())),
      el('span', {}, `Peak ${count(Math.max(...arrivals))} in ${span}`),
      el('span', {}, 'Now'),
    ),
  );
}

/** Says what the counts leave out. */
export const omissions = ({ other, unjudged }) => [
  other > 0 &&
    el('p', { class: 'warn' }, `${deadLetterCount(other)} in smaller groups are not counted here. Search to narrow.`),
  unjudged > 0 && el('p', { class: 'warn' }, unjudgedText(unjudged)),
];
