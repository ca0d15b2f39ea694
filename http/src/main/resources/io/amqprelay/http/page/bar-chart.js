// Stacked bars over time, drawn by uPlot. Dragging across them, or a click on one, picks a range.
import { el, fill } from './dom.js';
import { count, moment } from './format.js';

const HEIGHT = 104;
const CLOCK = { hour: '2-digit', minute: '2-digit' };
const DAY = { day: 'numeric', month: 'short' };

function timeLabels(_plot, times, _axis, _space, step) {
  const format = (time) => {
    const date = new Date(time);
    if (step >= 28 * 86_400_000) return date.toLocaleDateString(undefined, { month: 'short', year: 'numeric' });
    if (step >= 86_400_000 || time === new Date(time).setHours(0, 0, 0, 0)) {
      return date.toLocaleDateString(undefined, DAY);
    }
    return date.toLocaleTimeString(undefined, step < 60_000 ? { ...CLOCK, second: '2-digit' } : CLOCK);
  };
  return times.map(format);
}

/** The bars of one series, each on top of those of the series before it. */
function barsOf({ bars }, series) {
  return (plot) => {
    const path = new Path2D();
    for (const { start, end, counts } of bars.filter((bar) => bar.counts[series])) {
      const below = counts.slice(0, series).reduce((sum, each) => sum + each, 0);
      const [left, right] = [start, end].map((time) => Math.round(plot.valToPos(time, 'x', true)));
      const [bottom, top] = [below, below + counts[series]].map((value) => Math.round(plot.valToPos(value, 'y', true)));
      // One message among thousands is still seen.
      const height = Math.max(bottom - top, below ? 1 : 2);
      path.rect(left, bottom - height, Math.max(1, right - left - 1), height);
    }
    return { fill: path };
  };
}

/** `show({start, end, bars, colors})` takes bars of `{start, end, counts}`, and a CSS variable for each series. */
export function barChart(pick, signal) {
  const tip = el('div', { class: 'tip', hidden: true });
  const frame = el('div', { role: 'img', 'aria-label': 'Histogram of the messages over time' });
  const node = el('div', { class: 'bar-chart' }, frame, tip);
  const color = (name) => () => getComputedStyle(node).getPropertyValue(name);
  let plot = null;
  let shown = null;
  let pressedAt = null;

  const timeAt = ({ clientX }) => {
    const { left, width } = plot.over.getBoundingClientRect();
    return Math.round(plot.posToVal(Math.max(0, Math.min(width, clientX - left)), 'x'));
  };
  const barAt = (time) => shown.bars.find(({ start, end }) => start <= time && time < end);

  function press(event) {
    if (event.button !== 0) return;
    pressedAt = { x: event.clientX, time: timeAt(event) };
    plot.over.setPointerCapture(event.pointerId);
  }

  function move(event) {
    const time = timeAt(event);
    const bar = barAt(time);
    tip.hidden = !bar || Boolean(pressedAt);
    if (bar) fill(tip, `${moment(new Date(bar.start).toISOString())}: ${count(bar.total)}`);
    tip.classList.toggle('left', time > (shown.start + shown.end) / 2);
    if (!pressedAt) return;
    const [from, to] = [pressedAt.time, time].map((each) => plot.valToPos(each, 'x'));
    plot.setSelect({ left: Math.min(from, to), width: Math.abs(to - from), top: 0, height: plot.over.clientHeight });
  }

  function cancel() {
    pressedAt = null;
    plot.setSelect({ left: 0, width: 0, top: 0, height: 0 });
  }

  function release(event) {
    if (!pressedAt) return;
    const { x, time } = pressedAt;
    const bar = barAt(time);
    cancel();
    if (Math.abs(event.clientX - x) > 4) pick(Math.min(time, timeAt(event)), Math.max(time, timeAt(event)));
    else if (bar) pick(bar.start, bar.end - 1);
  }

  async function show(data) {
    const { default: Plot } = await import('./uplot.js');
    if (pressedAt || signal.aborted) return;
    shown = data;
    const tallest = data.bars.reduce(
      (most, { counts }) =>
        Math.max(
          most,
          counts.reduce((a, b) => a + b, 0),
        ),
      1,
    );
    const axis = { stroke: color('--muted'), font: '11px system-ui, sans-serif', ticks: { show: false }, gap: 4 };
    const grid = { stroke: color('--line'), width: 1 };
    const options = {
      width: frame.clientWidth,
      height: HEIGHT,
      ms: 1,
      padding: [8, 16, 0, 0],
      legend: { show: false },
      // uPlot's own dragging takes no touch.
      cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
      scales: { x: { range: [data.start, data.end] }, y: { range: [0, tallest] } },
      axes: [
        { ...axis, size: 22, space: 90, grid: { show: false }, values: timeLabels },
        { ...axis, size: 52, grid, splits: () => [0, tallest], values: (_, values) => values.map(count) },
      ],
      series: [
        {},
        ...data.colors.map((name, series) => ({
          fill: color(name),
          width: 0,
          points: { show: false },
          paths: barsOf(data, series),
        })),
      ],
    };
    plot?.destroy();
    plot = new Plot(options, [[data.start, data.end], ...data.colors.map(() => [0, tallest])], frame);
    const hideTip = () => {
      tip.hidden = true;
    };
    const handlers = { down: press, move, up: release, cancel, leave: hideTip };
    for (const [name, handler] of Object.entries(handlers)) plot.over.addEventListener(`pointer${name}`, handler);
  }

  const resizing = new ResizeObserver(() => plot?.setSize({ width: frame.clientWidth, height: HEIGHT }));
  resizing.observe(node);
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => plot?.redraw(), { signal });
  signal.addEventListener('abort', () => {
    resizing.disconnect();
    plot?.destroy();
  });
  return { node, show };
}
