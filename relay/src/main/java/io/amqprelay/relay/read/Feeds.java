package io.amqprelay.relay.read;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.config.Json;
import io.amqprelay.config.filter.Filter;
import io.amqprelay.relay.couch.Database;
import java.io.CharConversionException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The feeds of one database. A query's memory does not grow with the database. Thread-safe. */
public final class Feeds {
  public static final int PAGE_LIMIT = 1_000;

  /** The most documents that one page's filter looks at. */
  public static final int SCAN_LIMIT = 10_000;

  /** A string that a filter compares is held whole, and an attachment can be huge. */
  private static final JsonFactory ATTACHMENTS =
      JsonFactory.builder()
          .streamReadConstraints(StreamReadConstraints.builder().maxStringLength(8_000_000).build())
          .build();

  private final Database db;

  /**
   * Some messages of a feed. A page may be short or even empty, where it meets the scan limit or
   * its messages are large: only a null {@code next} means that the feed has ended.
   *
   * @param messages a field of over 20,000 tokens is held as JSON text, and can only be written out
   * @param scanned how many documents were looked at
   * @param metScanLimit whether the scan limit ended it before it was full
   */
  public record Page(
      List<JsonNode> messages, @Nullable Cursor next, int scanned, boolean metScanLimit) {}

  /** A feed, and how many messages it has. */
  public record Count(String feed, long count) {}

  /** Some feeds in the order of their names' bytes; {@code next} is null at the end. */
  public record Listing(List<Count> feeds, @Nullable Cursor next) {}

  public Feeds(Database db) {
    this.db = db;
  }

  public Page page(FeedQuery query) {
    PageScan scan = new PageScan(query, document -> matches(query, document));
    Map<String, String> parameters = new HashMap<>(query.range());
    if (!parameters.isEmpty()) {
      parameters.put("reduce", "false");
      parameters.put("include_docs", "true");
      parameters.put("limit", String.valueOf(scan.rows()));
      db.queries().queryWhile(FeedView.PATH, parameters, null, scan::take);
    }
    return scan.page();
  }

  /** Whether a document is within the query's dates, and passes its filter. */
  public boolean matches(FeedQuery query, JsonNode document) {
    return query.dates().cover(document) && matches(query.filter(), document);
  }

  /** Like {@link Filter#matches}, and reads a body that is an attachment too. */
  public boolean matches(Filter filter, JsonNode document) {
    if (!filter.readsBody() || !document.path("_attachments").has("body")) {
      return filter.matches(document);
    }
    return filter.dates().cover(document)
        && db.attachment(document.path("_id").asText(), "body", body -> matches(filter, body));
  }

  private static boolean matches(Filter filter, InputStream body) throws IOException {
    try {
      return filter.matchesBody(ATTACHMENTS.createParser(body));
    } catch (JsonProcessingException | CharConversionException notJson) {
      return false;
    }
  }

  /** Lists up to {@code limit} feeds, at most {@link #PAGE_LIMIT}, after an earlier listing's. */
  public Listing list(@Nullable Cursor after, int limit) {
    int most = Math.max(1, Math.min(limit, PAGE_LIMIT));
    Map<String, String> parameters = new HashMap<>();
    parameters.put("group_level", "1");
    parameters.put("limit", String.valueOf(most + 1));
    if (after != null) {
      // An object sorts after every seq.
      parameters.put("startkey", Json.array().add(after.id()).add(Json.object()).toString());
    }
    List<Count> feeds = new ArrayList<>();
    db.queries()
        .query(
            FeedView.PATH,
            parameters,
            null,
            row ->
                feeds.add(new Count(row.path("key").path(0).asText(), row.path("value").asLong())));
    return feeds.size() > most
        ? new Listing(
            List.copyOf(feeds.subList(0, most)), new Cursor(0, feeds.get(most - 1).feed()))
        : new Listing(List.copyOf(feeds), null);
  }
}
