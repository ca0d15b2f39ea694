import { SAMPLES } from './status.js';

function svg(tag, attributes, ...children) {
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  node.append(...children);
  return node;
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
