package io.amqprelay.http.events;

import io.amqprelay.store.Cursor;
import io.amqprelay.store.MessagePage;
import io.amqprelay.store.PageQuery;
import io.amqprelay.store.StoredMessage;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Reads up to a number of an event's matches, a page at a time so that they need not fit the heap
 * together, and stops at a limit of events or of time. Owned by the call's thread.
 */
final class HistoryScan {
  /** The most events that one call reads. */
  static final int LIMIT = 10_000;

  private final StoredEvents history;
  private final PageQuery from;
  private @Nullable Cursor next;
  private final long most;
  private long found;
  private long unjudged;
  private int pages;
  private boolean ended;
  private boolean tooCostly;

  HistoryScan(StoredEvents history, PageQuery from, long most) {
    this.history = history;
    this.from = from;
    next = from.cursor();
    this.most = most;
  }

  boolean hasNext() {
    return !ended && !tooCostly && found < most && found < LIMIT && pages < LIMIT / 10;
  }

  /** The next page's events, which may be none. */
  List<StoredMessage> nextPage() {
    int limit = (int) Math.min(most - found, PageQuery.MAX_LIMIT);
    MessagePage page = history.page(from.withLimit(limit).withCursor(next));
    List<StoredMessage> events = page.messages();
    found += events.size();
    unjudged += page.unjudged();
    pages++;
    next = page.next();
    ended = next == null;
    tooCostly = page.searchedTo() != null;
    return events;
  }

  /** Whether it has met the feed's end. */
  boolean ended() {
    return ended;
  }

  long found() {
    return found;
  }

  /** How many messages it has left out because a condition failed on them. */
  long unjudged() {
    return unjudged;
  }

  /** What it has not read yet, unless it has {@link #ended}. */
  PageQuery rest() {
    return from.withCursor(next);
  }

  /** The cursor with which a client goes on; null at the feed's end. */
  @Nullable String next() {
    return Objects.toString(next, null);
  }
}
