import { get } from './api.js';
import { button } from './dom.js';

/**
 * Fills a table from a route that answers in pages. Each load goes on until it has `wanted` more items.
 * `cursor` names the parameter that takes a page's `next`.
 * Gives the "more" button, and ways to edit and reload the items and to stop a load. `onLoading(isLoading)` hears of each load.
 */
export function paged({ path, query, cursor = 'after', itemsOf, wanted = 1, rows, outcome, signal, onPage, onLoading }) {
  let items = [];
  // The cursor of the page to read next. With null that is the first, which replaces the items.
  let next = null;
  let loading = null;
  const more = button({ class: 'more', hidden: true }, 'Show more', () => {
    outcome.clear();
    return load();
  });

  async function load() {
    loading?.abort();
    loading = new AbortController();
    const limit = AbortSignal.any([signal, loading.signal]);
    let added = 0;
    onLoading?.(true);
    try {
      do {
        const page = await get(path, { ...query, [cursor]: next }, limit);
        const found = itemsOf(page);
        items = next === null ? found : [...items, ...found];
        added += found.length;
        next = page.next;
        onPage?.(page);
        if (items.length || next === null) rows.show(items);
      } while (next !== null && added < wanted);
      more.hidden = next === null;
      more.textContent = 'Show more';
    } catch (error) {
      if (limit.aborted) return;
      outcome.fail(error);
      rows.markStale();
      more.hidden = false;
      more.textContent = 'Try again';
    }
    loading = null;
    onLoading?.(false);
  }

  function stop() {
    loading?.abort();
    loading = null;
    more.hidden = false;
    more.textContent = 'Search on';
    onLoading?.(false);
  }

  function reload() {
    next = null;
    return load();
  }

  function edit(change) {
    items = change(items);
    // Only the relay can say that there are none: more may wait on the next page, or have come since.
    if (!items.length) {
      rows.markStale();
      reload();
      return;
    }
    rows.show(items);
    // A page that is on its way may be older than the change.
    if (loading) load();
  }

  load();
  return { more, edit, reload, stop };
}
