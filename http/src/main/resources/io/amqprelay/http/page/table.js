import { arrange, el, fill, guarded } from './dom.js';

/**
 * A table whose rows are updated in place, so that a refresh keeps the focus.
 * A column is {label, kind, once, cell(item)}. The first heads its row; the cell of one with `once` is never updated.
 * A cell that fails says so, and leaves the other cells and rows as they are.
 */
export function table({ columns, key, whenEmpty, folding = true }) {
  const body = el('tbody');
  const labels = columns.map(({ label, kind }) =>
    el('th', { scope: 'col', class: kind }, el('span', { class: kind === 'action' && 'unseen' }, label)));
  const grid = el('table', { class: folding && 'folding' }, el('thead', {}, el('tr', {}, ...labels)), body);
  const node = el('div', { class: 'card' }, el('p', { class: 'empty muted' }, 'Loading…'));
  let rows = new Map();
  let shown = [];

  const newRow = (item) => el('tr', {}, ...columns.map(({ label, kind, once, cell }, index) =>
    index === 0
      ? el('th', { scope: 'row' })
      : el('td', { class: kind, 'data-label': label }, ...(once ? guarded(() => cell(item)) : []))));

  function updateCells() {
    for (const item of shown) {
      const { cells } = rows.get(key(item));
      columns.forEach(({ once, cell }, index) => once || fill(cells[index], ...guarded(() => cell(item))));
    }
  }

  function show(items) {
    shown = items;
    const before = rows;
    rows = new Map(items.map((item) => [key(item), before.get(key(item)) ?? newRow(item)]));
    arrange(body, rows.values());
    updateCells();
    const content = items.length ? grid : whenEmpty;
    if (node.firstChild !== content) node.replaceChildren(content);
    node.hidden = false;
    node.classList.remove('stale');
  }

  /** After a failure: what was shown stays, marked as stale, and "Loading" goes. */
  function markStale() {
    node.hidden = node.firstChild !== grid;
    node.classList.add('stale');
  }

  return { node, show, updateCells, markStale };
}
