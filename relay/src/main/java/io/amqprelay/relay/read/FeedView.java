package io.amqprelay.relay.read;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.json.Json;
import io.amqprelay.relay.couch.Database;
import io.amqprelay.relay.couch.DatabaseQueries;
import org.jspecify.annotations.Nullable;

/** The design document that turns messages into feeds. */
public final class FeedView {
  static final DatabaseQueries.View BY_FEED = new DatabaseQueries.View("_design/feeds", "by_feed");

  private static final String MAP =
      """
      function (doc) {
        if (doc.feed !== undefined && typeof doc.seq === 'number') {
          [].concat(doc.feed).forEach(function (feed) { emit([feed, doc.seq], null); });
        }
      }""";

  private FeedView() {}

  /** Writes it if it is missing. An existing one stays, since a change would rebuild the index. */
  public static void ensure(Database db) {
    ensure(db, BY_FEED, MAP, "_count");
  }

  static void ensure(Database db, DatabaseQueries.View view, String map, @Nullable String reduce) {
    ObjectNode design = Json.object().put("language", "javascript");
    ObjectNode code = design.putObject("views").putObject(view.name()).put("map", map);
    code.put("reduce", reduce).removeIf(JsonNode::isNull);
    // Raw collation keeps "jose" and "José" apart. CouchDB reads it only here, not at the top.
    code.putObject("options").put("collation", "raw");
    db.update(view.design(), old -> old.isEmpty() ? design : old);
  }

  /** Has CouchDB bring the index up to date in the background. */
  public static void warm(Database db) {
    db.queries().refresh(BY_FEED);
  }
}
