package io.amqprelay.http.events;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.relay.read.Cursor;
import io.amqprelay.relay.read.FeedQuery;
import io.amqprelay.relay.read.Feeds;
import io.amqprelay.relay.read.StoredEvents;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Reads up to a number of an event's matches, a page at a time so that they need not fit the heap
 * together, and stops at the scan limit. Owned by the call's thread.
 */
final class HistoryScan {
  private final StoredEvents history;
  private final FeedQuery from;
  private @Nullable Cursor next;
  private final long most;
  private long found;
  private int scanned;
  private boolean ended;
  private boolean tooCostly;

  HistoryScan(StoredEvents history, FeedQuery from, long most) {
    this.history = history;
    this.from = from;
    next = from.cursor();
    this.most = most;
  }

  boolean hasNext() {
    return !ended && !tooCostly && found < most && scanned < Feeds.SCAN_LIMIT;
  }

  /** The next page's events, which may be none. */
  List<JsonNode> nextPage() {
    int limit = (int) Math.min(most - found, Feeds.PAGE_LIMIT);
    Feeds.Page page = history.page(from.withLimit(limit).withCursor(next));
    List<JsonNode> events = page.messages();
    found += events.size();
    scanned += page.scanned();
    next = page.next();
    ended = next == null;
    tooCostly = page.metScanLimit() && !from.selection().where().isAll();
    return events;
  }

  /** Whether it has met the feed's end. */
  boolean ended() {
    return ended;
  }

  long found() {
    return found;
  }

  /** What it has not read yet, unless it has {@link #ended}. */
  FeedQuery rest() {
    return from.withCursor(next);
  }

  /** The cursor with which a client goes on; null at the feed's end. */
  @Nullable String next() {
    return Objects.toString(next, null);
  }
}
