import { get } from './api.js';
import { button } from './dom.js';

/** Fills a table from a route that answers in pages. Gives the "more" button and ways to edit and reload the items. */
export function paged({ path, query, cursor, member, rows, outcome, signal, onPage }) {
  let items = [];
  let next = null;
  const more = button({ class: 'more', hidden: true }, 'Show more', load);

  async function load() {
    try {
      const page = await get(path, { ...query, [cursor]: next }, signal);
      next = page.next;
      more.hidden = next === null;
      outcome.clear();
      onPage?.(page);
      edit((shown) => [...shown, ...page[member]]);
    } catch (error) {
      outcome.fail(error);
      rows.giveUp();
      more.hidden = false;
    }
    more.textContent = items.length ? 'Show more' : 'Try again';
  }

  function edit(change) {
    items = change(items);
    rows.show(items);
  }

  function reload() {
    items = [];
    next = null;
    return load();
  }

  load();
  return { more, edit, reload };
}
