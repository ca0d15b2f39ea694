package io.amqprelay.store.view;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.client.couch.DatabaseQueries;
import io.amqprelay.message.json.Json;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The design document that turns messages into feeds. */
public final class FeedView {
  public static final DatabaseQueries.View BY_FEED =
      new DatabaseQueries.View("_design/feeds", "by_feed");

  private static final Logger log = LoggerFactory.getLogger(FeedView.class);

  private static final String MAP =
      """
      function (doc) {
        if (doc.feed !== undefined && typeof doc.seq === 'number') {
          [].concat(doc.feed).forEach(function (feed) { emit([feed, doc.seq], null); });
        }
      }""";

  private FeedView() {}

  /**
   * Writes it if it is missing and the user may. An existing one stays, since a change would
   * rebuild the view. CouchDB does not build it unasked, which would slow every drain: see {@link
   * FeedViewWarmer}.
   */
  public static void ensure(Database db) {
    ObjectNode design = Json.object().put("language", "javascript");
    // Raw collation keeps "jose" and "José" apart. CouchDB reads it only here, not at the top.
    design
        .putObject("views")
        .putObject(BY_FEED.name())
        .put("map", MAP)
        .put("reduce", "_count")
        .putObject("options")
        .put("collation", "raw");
    try {
      db.update(BY_FEED.design(), old -> old.isEmpty() ? design.put("autoupdate", false) : old);
    } catch (CouchException e) {
      if (!e.needsAdmin()) {
        throw e;
      }
      log.warn(
          "database {}: storing without feeds, since only its admin may write _design/feeds; run a relay once as one",
          db.name());
    }
  }

  /** Keeps CouchDB from building an earlier release's view unasked. What is built stays. */
  static void stopAutomaticUpdates(Database db) {
    ObjectNode design = db.read(BY_FEED.design());
    if (design != null && design.path("autoupdate").asBoolean(true)) {
      db.write(design.put("autoupdate", false));
    }
  }

  public static boolean exists(Database db) {
    return CouchException.unlessNoDatabase(() -> db.read(BY_FEED.design()) != null, false);
  }

  /** About how many of the database's changes the view has taken in; 0 if there is no view. */
  public static long updatesRead(Database db) {
    try {
      return db.queries()
          .query(BY_FEED.design() + "/_info", Map.of(), null, row -> {})
          .at("/view_index/update_seq")
          .asLong();
    } catch (CouchException e) {
      if (e.isMissing()) {
        return 0;
      }
      throw e;
    }
  }
}
