package io.amqprelay.relay.feed;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.config.Json;
import io.amqprelay.relay.couch.Database;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The feeds of one database. Thread-safe. */
public final class Feeds {
  private final Database db;

  /**
   * Some messages of a feed, newest first.
   *
   * @param next where the older ones go on; null at the end
   */
  public record Page(List<JsonNode> messages, @Nullable Cursor next) {}

  public Feeds(Database db) {
    this.db = db;
  }

  public Page page(String feed, @Nullable Cursor before, int limit) {
    Map<String, String> query = new HashMap<>();
    query.put("descending", "true");
    query.put("reduce", "false");
    query.put("include_docs", "true");
    // One more shows whether the feed goes on, and the cursor's own row may come first.
    query.put("limit", String.valueOf(limit + 2L));
    query.put("endkey", Json.array().add(feed).toString());
    if (before == null) {
      query.put("startkey", Json.array().add(feed).add(Json.object()).toString());
    } else {
      query.put("startkey", Json.array().add(feed).add(before.seq()).toString());
      query.put("startkey_docid", before.id());
    }
    List<JsonNode> found = new ArrayList<>();
    db.query(FeedView.PATH, query, null, row -> found.add(row.path("doc")));
    found.removeIf(document -> !document.isObject() || Cursor.at(document).equals(before));
    return found.size() > limit
        ? new Page(List.copyOf(found.subList(0, limit)), Cursor.at(found.get(limit - 1)))
        : new Page(found, null);
  }
}
