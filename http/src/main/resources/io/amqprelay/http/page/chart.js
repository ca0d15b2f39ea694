import { SAMPLES } from './status.js';

function svg(tag, attributes, ...children) {
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  node.append(...children);
  return node;
}

/** Counts in equal spans of time as bars, scaled from zero to their peak. */
export function bars(counts, label) {
  const peak = Math.max(1, ...counts);
  const bar = (count, index) => {
    const height = count && Math.max(6, (100 * count) / peak);
    return svg('rect', { x: index + 0.1, y: 100 - height, width: 0.8, height });
  };
  return svg('svg',
    { class: 'chart bars', viewBox: `0 0 ${counts.length} 100`, preserveAspectRatio: 'none', role: 'img', 'aria-label': label },
    ...counts.map(bar));
}

/** Rates over time, the newest at the right, scaled from zero to their peak. */
export function chart(rates) {
  const peak = Math.max(1, ...rates);
  const start = SAMPLES - rates.length;
  const line = rates.map((rate, index) => `${start + index},${(100 - (95 * rate) / peak).toFixed(1)}`).join(' ');
  return svg('svg',
    { class: 'chart', viewBox: `0 0 ${SAMPLES - 1} 100`, preserveAspectRatio: 'none', 'aria-hidden': true },
    svg('polygon', { points: `${start},100 ${line} ${SAMPLES - 1},100` }),
    svg('polyline', { points: line }));
}
