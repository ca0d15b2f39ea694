package io.amqprelay.relay.read;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Fills one page from the rows of the view, and says when to stop. Not thread-safe. */
final class PageScan {
  private static final int SCAN_BYTES = 64 << 20;

  private final FeedQuery query;
  private final Predicate<JsonNode> wanted;
  private final DocumentBuffer found = new DocumentBuffer();
  private @Nullable Cursor last;
  private boolean goesOn;
  private int scanned;
  private long bytes;

  PageScan(FeedQuery query, Predicate<JsonNode> wanted) {
    this.query = query;
    this.wanted = wanted;
  }

  /** How many rows it may need: one more shows that the feed goes on, and one is the cursor's. */
  int rows() {
    return mostScanned() + 2;
  }

  private int mostScanned() {
    return query.filter().readsBody() ? Feeds.SCAN_LIMIT : query.limit();
  }

  /** Returns whether to read on. */
  boolean take(JsonNode row) {
    Cursor place = new Cursor(row.path("key").path(1).asLong(), row.path("id").asText());
    if (place.equals(query.cursor())) {
      return true;
    }
    goesOn =
        scanned == mostScanned()
            || found.documents().size() == query.limit()
            || found.isHeavy()
            || bytes >= SCAN_BYTES;
    if (goesOn) {
      // To stop early costs the connection, which is not worth it for the last row or two.
      return scanned == mostScanned();
    }
    JsonNode document = row.path("doc");
    last = place;
    scanned++;
    bytes += DocumentBuffer.weigh(document);
    if (query.filter().readsBody()) {
      bytes += document.at("/_attachments/body/length").asLong();
    }
    if (document.isObject() && wanted.test(document)) {
      found.add(document);
    }
    return true;
  }

  Feeds.Page page() {
    boolean cutShort = goesOn && found.documents().size() < query.limit() && !found.isHeavy();
    return new Feeds.Page(
        List.copyOf(found.documents()),
        goesOn ? last : null,
        scanned,
        cutShort && query.filter().readsBody());
  }
}
