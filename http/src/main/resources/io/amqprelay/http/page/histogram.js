// A selection's count, and its bars over time, which a field may split.
import { get, longCall, relayTime } from './api.js';
import { barChart } from './bar-chart.js';
import { el, fill } from './dom.js';
import { shortPath } from './field-path.js';
import { count, counted, duration, shortened, valueText, visibleName } from './format.js';
import { ZONE } from './local-time.js';
import { replaced } from './message-address.js';
import { timeOf } from './message-rows.js';
import { repeated } from './repeated.js';

const MOST_BARS = 100;
const SERIES = 6;
const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];
const SPANS = [
  ...[1, 2, 5, 10, 30].flatMap((n) => [n, n * MINUTE]),
  ...[1, 3, 6, 12].map((n) => n * HOUR),
  ...[1, 7, 28, 364].map((n) => n * DAY),
].sort((a, b) => a - b);

/** The times that the bars stand between; null without any message. Conditions on content would make this slow. */
async function extentOf(selection, signal) {
  const quick = replaced(selection, { q: null, value: null, filter: null, where: null, limit: 1 });
  const edge = async (name, order) => {
    if (/T/.test(selection.get(name)) && Date.parse(selection.get(name))) return Date.parse(selection.get(name));
    const [message] = (await get('messages', [...quick, ['order', order]], signal)).messages;
    return message ? timeOf(message) : null;
  };
  const [start, end] = await Promise.all([edge('since', 'oldest'), edge('until', 'newest')]);
  if (start === null || end === null) return null;
  return [start, selection.has('since') && !selection.has('until') ? Math.max(end, relayTime()) : end];
}

/** The relay's groups as series, the largest first, and last whatever the limit has left out. */
function seriesOf(whole, split) {
  const all = new Map();
  for (const { at, value, count: number } of split.groups) {
    const key = JSON.stringify(value);
    if (!all.has(key)) all.set(key, { value, total: 0, counts: new Map() });
    all.get(key).total += number;
    all.get(key).counts.set(at, number);
  }
  const series = [...all.values()].sort((a, b) => b.total - a.total);
  series.forEach((each, index) => {
    each.color = each.value === null && split !== whole ? '--series-none' : `--series-${index + 1}`;
  });
  if (!split.other) return series;
  const rest = ({ at, count: number }) =>
    Math.max(0, number - series.reduce((sum, { counts }) => sum + (counts.get(at) ?? 0), 0));
  const counts = new Map(whole.groups.map((group) => [group.at, rest(group)]));
  return [...series, { total: split.other, counts, color: '--edge' }];
}

function legendItem({ value, total, color }, narrow) {
  const isValue = value !== undefined && value !== null;
  const name = isValue ? shortened(valueText(value), 40) : { null: '(none)', undefined: '(others)' }[value];
  const parts = [name, el('span', { class: 'muted' }, ` ${count(total)}`)];
  const item =
    isValue && narrow
      ? el('button', { type: 'button', class: 'key', click: () => narrow(value) }, ...parts)
      : el('span', { class: 'key' }, ...parts);
  item.style.setProperty('--key', `var(${color})`);
  return item;
}

/** `by()` gives the path that splits the bars, and `narrower(path)` a function that narrows by its value, if any. */
export function histogram({ selection, by, unsplit, narrower, pick, onCount, signal }) {
  const total = el('span', { class: 'total muted' }, 'Counting…');
  const splitBy = el('span', { class: 'chips' });
  const legend = el('div', { class: 'legend' });
  const chart = barChart(pick, signal);

  function showLegend(path, series, split) {
    const isOverlapping = series.reduce((sum, each) => sum + each.total, 0) > split.count;
    const remove = el('span', { class: 'unseen' }, 'Remove ');
    const name = visibleName(shortPath(path));
    fill(splitBy, el('button', { type: 'button', class: 'chip', click: unsplit }, remove, `Split by ${name}`));
    fill(
      legend,
      ...series.map((each) => legendItem(each, narrower(path))),
      isOverlapping && el('small', {}, 'A message with several values counts for each.'),
    );
  }

  async function load(limit) {
    const path = by();
    const [start, end] = (await extentOf(selection, limit)) ?? [relayTime(), relayTime()];
    const seconds = SPANS.find((span) => span * 1000 * MOST_BARS >= end - start) ?? SPANS.at(-1);
    const query = [...selection, ['per', `${seconds}s`], ['tz', ZONE]];
    const whole = await longCall('GET', 'messages/count', query, limit);
    const about = `, in bars of ${duration(seconds * 1000)}`;
    fill(
      total,
      el('strong', {}, counted(whole.count, 'message')),
      whole.count > 0 && el('span', { class: 'per' }, about),
    );
    onCount(whole);
    const parts = [...query, ['by', path], ['limit', SERIES]];
    const split = path ? await longCall('GET', 'messages/count', parts, limit) : whole;
    const series = seriesOf(whole, split);
    const bars = whole.groups.map(({ at, count: number }) => ({
      start: Date.parse(at),
      end: Date.parse(at) + seconds * 1000,
      total: number,
      counts: series.map(({ counts }) => counts.get(at) ?? 0),
    }));
    if (path) showLegend(path, series, split);
    else for (const node of [splitBy, legend]) fill(node);
    chart.node.hidden = !bars.length;
    if (!bars.length) return;
    const last = Math.max(end, bars.at(-1).end);
    // A few bars would otherwise each be as wide as a third of the screen.
    const first = Math.min(start, bars[0].start, last - 20 * seconds * 1000);
    await chart.show({ start: first, end: last, bars, colors: series.map(({ color }) => color) });
  }

  const fail = (error) => fill(total, el('span', { class: 'bad' }, `Not counted: ${error.message}`));
  let own = null;
  let refresh = null;

  /** Counts at once, where `refresh` waits out its rest. */
  function reload() {
    own?.abort();
    own = new AbortController();
    const limit = AbortSignal.any([signal, own.signal]);
    refresh = repeated(() => load(limit), { signal: limit, restMs: 3000, fail });
    refresh();
  }

  return { headings: [total, splitBy], nodes: [chart.node, legend], reload, refresh: () => refresh?.() };
}
