package io.amqprelay.relay.read;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.config.filter.Filter;
import io.amqprelay.config.json.Json;
import io.amqprelay.config.where.Verdict;
import io.amqprelay.relay.couch.CouchException;
import io.amqprelay.relay.couch.Database;
import io.amqprelay.relay.couch.DatabaseQueries;
import io.amqprelay.relay.document.BodyText;
import io.amqprelay.relay.document.MessageBody;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The feeds under one database name. A query's memory does not grow with the database. Thread-safe.
 */
public final class Feeds {
  public static final int PAGE_LIMIT = 1_000;

  /** The most documents that one page's filter looks at. */
  public static final int SCAN_LIMIT = 10_000;

  /** A string that a filter compares is held whole, and an attachment can be huge. */
  static final JsonFactory ATTACHMENTS =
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
   * @param unjudged how many were left out because the {@code where} failed on them
   */
  public record Page(
      List<JsonNode> messages,
      @Nullable Cursor next,
      int scanned,
      boolean metScanLimit,
      int unjudged) {}

  /** A feed, and how many messages it has. */
  public record Count(String feed, long count) {}

  /** Some feeds in the order of their names' bytes; {@code next} is null at the end. */
  public record Listing(List<Count> feeds, @Nullable Cursor next) {}

  public Feeds(Database db) {
    this.db = db;
  }

  public Page page(FeedQuery query) {
    PageScan scan = new PageScan(query, document -> judge(query, document));
    DatabaseQueries.KeyRange range = query.range();
    if (range != null) {
      db.queries().rows(FeedView.BY_FEED, range, scan.rows(), scan::take);
    }
    return scan.page();
  }

  /** Like {@link #page}, but empty where no listener has stored anything under this name yet. */
  public Page pageOrEmpty(FeedQuery query) {
    return orIfUnused(() -> page(query), new Page(List.of(), null, 0, false, 0));
  }

  private static <T> T orIfUnused(Supplier<T> read, T empty) {
    try {
      return read.get();
    } catch (CouchException e) {
      if (e.isMissingDatabase()) {
        return empty;
      }
      throw e;
    }
  }

  /** The database name that these feeds are under. */
  public String name() {
    return db.name();
  }

  /** Follows a feed's messages that are stored from now on. */
  public FeedFollower follow(String feed) {
    return follow(Selection.ofFeed(feed));
  }

  public FeedFollower follow(Selection selection) {
    return FeedFollower.fromNow(db, selection);
  }

  /** Goes on from a {@link FeedFollower#position}. A wrong one fails the first step with 400. */
  public FeedFollower resume(Selection selection, String position) {
    return FeedFollower.from(db, selection, position);
  }

  /** Whether a document is within the query's dates, and passes its filter and its where. */
  public boolean matches(FeedQuery query, JsonNode document) {
    return judge(query, document).matches();
  }

  private Verdict judge(FeedQuery query, JsonNode document) {
    return query.dates().cover(document) && matches(query.filter(), document)
        ? StoredWhere.judge(query.where(), document, db)
        : Verdict.NO_MATCH;
  }

  /** Whether a stored document is selected. It may read the document's attachment. */
  public boolean selects(Selection selection, JsonNode document) {
    return selection.covers(document)
        && matches(selection.filter(), document)
        && StoredWhere.judge(selection.where(), document, db).matches();
  }

  /** Like {@link Filter#matches}, and decodes a body that is stored as bytes. */
  public boolean matches(Filter filter, JsonNode document) {
    if (!filter.readsBody() || !filter.dates().cover(document)) {
      return filter.matches(document);
    } else if (document.path("_attachments").has("body")) {
      Charset charset = BodyText.charset(BodyText.contentType(document.path("properties")));
      return db.queries()
          .attachment(
              document.path("_id").asText(), "body", body -> matches(filter, body, charset));
    }
    boolean parsed = document.path("format").asText().equals("json") && !document.has("original");
    MessageBody body = parsed ? null : MessageBody.inline(document);
    return body == null
        ? filter.matches(document)
        : BodyText.matches(filter, body.bytes(), body.contentType());
  }

  private static boolean matches(Filter filter, InputStream body, Charset charset)
      throws IOException {
    try {
      return filter.matchesBody(BodyText.parser(ATTACHMENTS, body, charset));
    } catch (JsonProcessingException | CharacterCodingException notJson) {
      return false;
    }
  }

  /** Lists up to {@code limit} feeds, at most {@link #PAGE_LIMIT}, after an earlier listing's. */
  public Listing list(@Nullable Cursor after, int limit) {
    int most = Math.max(1, Math.min(limit, PAGE_LIMIT));
    // An object sorts after every seq.
    JsonNode start = after == null ? null : Json.array().add(after.id()).add(Json.object());
    List<Count> feeds =
        orIfUnused(
                () -> db.queries().groups(FeedView.BY_FEED, start, most + 1), List.<JsonNode>of())
            .stream()
            .map(row -> new Count(row.path("key").path(0).asText(), row.path("value").asLong()))
            .toList();
    return feeds.size() > most
        ? new Listing(feeds.subList(0, most), new Cursor(0, feeds.get(most - 1).feed()))
        : new Listing(feeds, null);
  }
}
