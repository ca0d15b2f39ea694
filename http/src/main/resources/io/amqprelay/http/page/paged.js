import { get } from './api.js';
import { button } from './dom.js';

/**
 * Fills a table from a route that answers in pages. Each load goes on until it has `wanted` more items.
 * Gives the "more" button, and ways to edit and reload the items.
 */
export function paged({ path, query, itemsOf, wanted = 1, rows, outcome, signal, onPage }) {
  let items = [];
  let next = null;
  let loading = new AbortController();
  const more = button({ class: 'more', hidden: true }, 'Show more', () => outcome.clear() ?? load());

  async function load() {
    loading.abort();
    loading = new AbortController();
    const limit = AbortSignal.any([signal, loading.signal]);
    const enough = items.length + wanted;
    try {
      do {
        const page = await get(path, { ...query, after: next }, limit);
        next = page.next;
        onPage?.(page);
        items = [...items, ...itemsOf(page)];
        if (items.length || next === null) rows.show(items);
      } while (next !== null && items.length < enough);
      more.hidden = next === null;
      more.textContent = 'Show more';
    } catch (error) {
      if (limit.aborted) return;
      outcome.fail(error);
      rows.giveUp();
      more.hidden = false;
      more.textContent = 'Try again';
    }
  }

  function edit(change) {
    items = change(items);
    // An empty table would say that there are none, while more wait on the next page.
    if (items.length || next === null) rows.show(items);
    else load();
  }

  function reload() {
    items = [];
    next = null;
    return load();
  }

  load();
  return { more, edit, reload };
}
