import { button } from './dom.js';

/**
 * Fills a table from `read(before)`, which gives a page as {items, next}. Gives the "more" button, and a way to start
 * again from the newest.
 */
export function newestFirst({ read, rows, outcome }) {
  let items = [];
  let next = null;
  let loads = 0;
  const more = button({ class: 'more', hidden: true }, 'Show older', () => load(next));

  async function load(start) {
    const number = ++loads;
    try {
      let page = { items: [], next: start };
      // A search may end a page before it has found anything.
      do page = await read(page.next);
      while (page.next !== null && page.items.length === 0 && number === loads);
      if (number !== loads) return;
      items = start === null ? page.items : [...items, ...page.items];
      ({ next } = page);
      rows.show(items);
      outcome.clear();
      more.hidden = next === null;
      more.textContent = 'Show older';
    } catch (error) {
      if (number !== loads) return;
      next = start;
      outcome.fail(error);
      rows.markStale();
      more.hidden = false;
      more.textContent = 'Try again';
    }
  }

  load(null);
  return { more, reload: () => load(null) };
}
