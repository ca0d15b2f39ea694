package io.amqprelay.relay.read;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.Json;
import io.amqprelay.relay.couch.Database;
import java.util.Map;

/** The design document that turns messages into feeds. */
public final class FeedView {
  static final String PATH = "_design/feeds/_view/by_feed";
  private static final String ID = "_design/feeds";

  private static final String MAP =
      """
      function (doc) {
        if (doc.feed !== undefined && typeof doc.seq === 'number') {
          [].concat(doc.feed).forEach(function (feed) { emit([feed, doc.seq], null); });
        }
      }""";

  private FeedView() {}

  /** Writes it if it is missing. One that is there stays: a change would rebuild the index. */
  public static void ensure(Database db) {
    db.update(ID, old -> old.isEmpty() ? design() : old);
  }

  /** Has CouchDB bring the index up to date in the background. */
  public static void warm(Database db) {
    db.queries()
        .query(PATH, Map.of("limit", "0", "reduce", "false", "update", "lazy"), null, row -> {});
  }

  private static ObjectNode design() {
    ObjectNode design = Json.object().put("language", "javascript");
    ObjectNode view = design.putObject("views").putObject("by_feed");
    // Raw collation keeps "jose" and "José" apart. CouchDB reads it only here, not at the top.
    view.put("map", MAP).put("reduce", "_count").putObject("options").put("collation", "raw");
    return design;
  }
}
