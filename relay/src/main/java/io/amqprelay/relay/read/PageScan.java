package io.amqprelay.relay.read;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.config.where.Verdict;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Fills one page from the rows of the view, and says when to stop. Not thread-safe. */
final class PageScan {
  private static final int SCAN_BYTES = 64 << 20;

  private final FeedQuery query;
  private final Function<JsonNode, Verdict> wanted;
  private final DocumentBuffer found = new DocumentBuffer();
  private @Nullable Cursor last;
  private boolean hasMore;
  private int scanned;
  private int unjudged;
  private long bytes;

  PageScan(FeedQuery query, Function<JsonNode, Verdict> wanted) {
    this.query = query;
    this.wanted = wanted;
  }

  /** How many rows it may need: one more shows that the feed goes on, and one is the cursor's. */
  int rows() {
    return scanLimit() + 2;
  }

  private int scanLimit() {
    return query.searches() ? Feeds.SCAN_LIMIT : query.limit();
  }

  /** Returns whether to read on. */
  boolean take(JsonNode row) {
    Cursor position = new Cursor(row.path("key").path(1).asLong(), row.path("id").asText());
    if (position.equals(query.cursor())) {
      return true;
    }
    hasMore =
        scanned == scanLimit()
            || found.documents().size() == query.limit()
            || found.isFull()
            || bytes >= SCAN_BYTES;
    if (hasMore) {
      // Stopping early closes the connection, so the last row or two are read and ignored.
      return scanned == scanLimit();
    }
    JsonNode document = row.path("doc");
    last = position;
    scanned++;
    bytes += DocumentBuffer.weigh(document);
    if (query.filter().readsBody() || query.where().readsBody()) {
      bytes += document.at("/_attachments/body/length").asLong();
    }
    Verdict verdict = document.isObject() ? wanted.apply(document) : Verdict.NO_MATCH;
    // The limit on one evaluation would still allow a page hours of them.
    bytes += verdict.cost();
    unjudged += verdict.failure() == null ? 0 : 1;
    if (verdict.matches()) {
      found.add(document);
    }
    return true;
  }

  Feeds.Page page() {
    boolean cutShort = hasMore && found.documents().size() < query.limit() && !found.isFull();
    return new Feeds.Page(
        List.copyOf(found.documents()),
        hasMore ? last : null,
        scanned,
        cutShort && query.searches(),
        unjudged);
  }
}
