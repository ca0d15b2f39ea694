package io.amqprelay.relay.read;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.amqprelay.relay.couch.Database;
import io.amqprelay.relay.couch.DatabaseQueries;
import io.amqprelay.relay.document.BodyText;
import io.amqprelay.relay.document.MessageBody;
import java.io.InputStream;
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

  private final Database db;
  private final Feeds feeds;
  private final String listener;

  StoredEvents(Database db, Feeds feeds, String listener) {
    this.feeds = feeds;
    this.db = db;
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
    JsonNode document = id.startsWith("_") ? null : db.read(id);
    if (document != null && isEvent(document)) {
      return List.of(document);
    }
    // Made on first use, since an index costs something on every write.
    FeedView.writeIfMissing(db, BY_ID, FeedView.design(BY_ID, MAP, null));
    List<JsonNode> found = new ArrayList<>();
    JsonNode key = TextNode.valueOf(id);
    db.queries()
        .rows(
            BY_ID,
            new DatabaseQueries.KeyRange(key, null, key, false),
            2,
            row -> found.add(row.path("doc")));
    return found;
  }

  /** Null if the body was not stored, or is an attachment of over {@code maxBytes}. */
  public @Nullable MessageBody body(JsonNode event, int maxBytes) {
    JsonNode attachment = event.at("/_attachments/body");
    if (attachment.isMissingNode() || attachment.path("length").asLong() > maxBytes) {
      return MessageBody.inline(event);
    }
    byte[] bytes =
        db.queries().attachment(event.path("_id").asText(), "body", InputStream::readAllBytes);
    return new MessageBody(BodyText.contentType(event.path("properties")), bytes);
  }
}
