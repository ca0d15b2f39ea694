import { get } from './api.js';
import { el, fill } from './dom.js';
import { feedsLink } from './feeds.js';
import { feedName } from './format.js';

const MOST_CHECKED = 20;

/** Names the feeds that have no message at all, since a typo would look like a quiet feed. */
export function missingFeeds(feeds, db, signal) {
  const node = el('div', { class: 'notice' });
  let missing = feeds.slice(0, MOST_CHECKED);

  async function check() {
    const still = [];
    for (const feed of missing) {
      if ((await get('feeds/-/count', { feed, db }, signal)).count === 0) still.push(feed);
    }
    missing = still;
    fill(node, ...missing.map((feed) => el('p', { class: 'warn' },
      `There is no feed ${feedName(feed)}. `, el('a', { href: feedsLink({ db }) }, 'Search the feeds’ names.'))));
  }

  return { node, check };
}
