package io.amqprelay.relay.read;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.couch.Database;
import io.amqprelay.client.couch.DatabaseQueries;
import io.amqprelay.message.json.Json;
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

  /**
   * Writes it if it is missing. An existing one stays, since a change would rebuild the index.
   * CouchDB does not build it unasked, which would slow every drain: see {@link #warm}.
   */
  public static void ensure(Database db) {
    writeIfMissing(db, BY_FEED, design(BY_FEED, MAP, "_count").put("autoupdate", false));
  }

  /** Keeps CouchDB from building an earlier release's view unasked. What is built stays. */
  public static void stopAutomaticUpdates(Database db) {
    ObjectNode design = db.read(BY_FEED.design());
    if (design != null && design.path("autoupdate").asBoolean(true)) {
      db.write(design.put("autoupdate", false));
    }
  }

  static boolean exists(Database db) {
    return db.read(BY_FEED.design()) != null;
  }

  static void writeIfMissing(Database db, DatabaseQueries.View view, ObjectNode design) {
    db.update(view.design(), old -> old.isEmpty() ? design : old);
  }

  static ObjectNode design(DatabaseQueries.View view, String map, @Nullable String reduce) {
    ObjectNode design = Json.object().put("language", "javascript");
    ObjectNode code = design.putObject("views").putObject(view.name()).put("map", map);
    code.put("reduce", reduce).removeIf(JsonNode::isNull);
    // Raw collation keeps "jose" and "José" apart. CouchDB reads it only here, not at the top.
    code.putObject("options").put("collation", "raw");
    return design;
  }

  /** Has CouchDB bring the index up to date in the background. */
  public static void warm(Database db) {
    db.queries().refresh(BY_FEED);
  }
}
