// The rows of a selection that have been read, and the messages that were stored among them afterwards.
// Batches are stored side by side, so a message may appear in the middle of a stretch that was read before.
import { get } from './api.js';
import { replaced } from './message-address.js';

export const PAGE = 50;
/** With more messages than this between its rows, a list is read anew rather than mended. */
const MOST_LATE = 1000;

export const timeOf = ({ seq }) => Math.floor(seq / 1000);
export const instant = (time) => new Date(time).toISOString();

export class MessageRows {
  /** In the order in which they are shown. */
  rows = [];
  /** Messages that belong among the rows and are not shown yet, by id. */
  late = new Map();
  /** The parameters that read on after the last row; null at the end. */
  next = {};
  /** How far the search got beyond the last row, in milliseconds. */
  searchedTo = null;
  isRead = false;
  isOverrun = false;
  unjudged = 0;
  warnings = [];

  constructor(selection, isOldestFirst) {
    this.selection = selection;
    this.isOldestFirst = isOldestFirst;
  }

  compare = (a, b) => (a.seq - b.seq || (a._id < b._id ? -1 : 1)) * (this.isOldestFirst ? 1 : -1);

  /** The time of the newest row, if there is one. */
  get newestTime() {
    return this.rows.length ? timeOf(this.rows.at(this.isOldestFirst ? -1 : 0)) : null;
  }

  /** Whether messages newer than all rows would come next to them, and not on a later page. */
  get reachesNewest() {
    return this.isOldestFirst ? !this.next : this.isRead;
  }

  #page(changes, signal) {
    const order = this.isOldestFirst ? 'oldest' : 'newest';
    return get('messages', replaced(this.selection, { order, limit: PAGE, preview: true, ...changes }), signal);
  }

  #unknown(messages) {
    const known = new Set(this.rows.map(({ _id }) => _id));
    return messages.filter(({ _id }) => !known.has(_id));
  }

  #add(messages) {
    const added = this.#unknown(messages);
    this.rows = [...this.rows, ...added].sort(this.compare);
    for (const { _id } of added) this.late.delete(_id);
  }

  /** Reads one more answer at the end of the rows. */
  async readOn(wanted, signal) {
    const page = await this.#page({ ...this.next, limit: wanted }, signal);
    this.#add(page.messages);
    this.next = page.next && { ...this.next, before: page.next };
    this.searchedTo = page['searched-to'] ? Date.parse(page['searched-to']) : null;
    this.unjudged += page.unjudged ?? 0;
    this.warnings = page.warnings ?? [];
    this.isRead = true;
  }

  /** The first and last millisecond of the stretch that has been read. */
  #stretch() {
    const end = this.searchedTo ?? (this.rows.length ? timeOf(this.rows.at(-1)) : null);
    if (this.isOldestFirst) return [-Infinity, this.next ? end : this.newestTime];
    return [this.next ? end : -Infinity, this.newestTime];
  }

  /** Reads that stretch again from a time on, and gives the messages that were not in it. */
  async findLate(from, signal) {
    const [first, last] = this.#stretch();
    const since = Math.max(from, first ?? Infinity);
    if (last === null || since > last || this.isOverrun) return [];
    const range = { until: instant(last), limit: 200, ...(since > -Infinity && { since: instant(since) }) };
    // The last row's millisecond may go on in the next page.
    const lastRow = this.next && this.searchedTo === null && this.rows.at(-1);
    const found = [];
    let before = null;
    do {
      const page = await this.#page({ ...range, before }, signal);
      found.push(...this.#unknown(page.messages).filter((each) => !lastRow || this.compare(each, lastRow) < 0));
      before = page.next;
    } while (before && found.length <= MOST_LATE);
    for (const message of this.#unknown(found)) this.late.set(message._id, message);
    this.isOverrun = this.late.size > MOST_LATE;
    return found;
  }

  showLate() {
    this.#add([...this.late.values()]);
    this.late.clear();
  }

  /** Reads what is newer than the rows, and gives a function that takes it in. */
  async readNewer(signal) {
    const newest = this.newestTime;
    const range = newest === null ? {} : { since: instant(newest) };
    if (newest === null && this.searchedTo !== null && !this.isOldestFirst) range.since = instant(this.searchedTo);
    const page = await this.#page(range, signal);
    return () => {
      const kept = Math.max(PAGE, this.rows.length);
      if (page.next && !this.isOldestFirst) {
        // More have come than a page holds, and the old rows would follow them after a hole.
        this.rows = [];
        this.late.clear();
      }
      this.showLate();
      this.#add(page.messages);
      if (page.next) {
        this.next = { ...(this.isOldestFirst && range), before: page.next };
        this.searchedTo = page['searched-to'] ? Date.parse(page['searched-to']) : null;
      } else if (this.rows.length > kept && !this.isOldestFirst) {
        this.rows.length = kept;
        this.next = { until: instant(timeOf(this.rows.at(-1))) };
        this.searchedTo = null;
      }
    };
  }
}
