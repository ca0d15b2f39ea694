package io.amqprelay.relay.read;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.amqprelay.client.couch.Database;
import io.amqprelay.client.couch.DatabaseQueries;
import io.amqprelay.message.document.SentBody;
import io.amqprelay.relay.periods.PeriodList;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The messages that the listener {@code events} has stored. Other listeners may share its feeds.
 */
public final class StoredEvents {
  private static final DatabaseQueries.View BY_ID =
      new DatabaseQueries.View("_design/events", "by_id");
  private static final String MAP =
      """
      function (doc) {
        if (doc.listener === 'events' && doc.properties && doc.properties.message_id) {
          emit(doc.properties.message_id, null);
        }
      }""";

  /** How many events with one id are looked at in a database, of which some may have expired. */
  private static final int MOST_WITH_ID = 100;

  private final FeedDatabases databases;
  private final Feeds feeds;
  private final String listener;

  StoredEvents(FeedDatabases databases, String listener) {
    this.databases = databases;
    feeds = new Feeds(databases);
    this.listener = listener;
  }

  /** A page of the events whose name is the query's feed. */
  public Feeds.Page page(FeedQuery query) {
    Feeds.Page page = feeds.page(query);
    List<JsonNode> events =
        page.messages().stream()
            .filter(
                it -> isEvent(it) && query.selection().takesFeed(it.path("routing_key").asText()))
            .toList();
    return new Feeds.Page(
        events, page.next(), page.scanned(), page.metScanLimit(), page.unjudged());
  }

  private boolean isEvent(JsonNode document) {
    return document.path("listener").asText().equals(listener);
  }

  /** The event with that document id, or else up to two with that message id. */
  public List<JsonNode> find(String id) {
    StoredMessage message = id.startsWith("_") ? null : feeds.message(id);
    if (message != null && isEvent(message.document())) {
      return List.of(message.document());
    }
    PeriodList list = databases.list();
    List<JsonNode> found = new ArrayList<>();
    for (IndexedDatabase database : databases.all(list)) {
      if (found.size() < 2) {
        found.addAll(
            FeedDatabases.unlessGone(
                database.db(), () -> withId(database.db(), id, list), List.of()));
      }
    }
    return found.stream().limit(2).toList();
  }

  private static List<JsonNode> withId(Database db, String id, PeriodList list) {
    // Made on first use, since an index costs something on every write.
    FeedView.writeIfMissing(db, BY_ID, FeedView.design(BY_ID, MAP, null));
    List<JsonNode> found = new ArrayList<>();
    JsonNode key = TextNode.valueOf(id);
    db.queries()
        .rows(
            BY_ID,
            new DatabaseQueries.KeyRange(key, null, key, false),
            list.keep() == null ? 2 : MOST_WITH_ID,
            row -> {
              if (list.shows(row.at("/doc/seq").asLong(), Instant.now())) {
                found.add(row.path("doc"));
              }
              return list.keep() == null || found.size() < 2;
            });
    return found;
  }

  /** Null if the body was not stored, or is an attachment of over {@code maxBytes}. */
  public @Nullable SentBody body(JsonNode event, int maxBytes) {
    boolean fits =
        event
            .path("_attachments")
            .valueStream()
            .allMatch(it -> it.path("length").asLong() <= maxBytes);
    return fits ? new StoredMessage(event, databases.holding(event)).body().sent() : null;
  }
}
