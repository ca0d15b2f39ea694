package io.amqprelay.relay.index;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.couch.Database;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A message database at one moment, as far as its index depends on it.
 *
 * @param mark tells it from an earlier database of its name; null until it is indexed
 */
record IndexSource(@Nullable String mark, long purges, long updates, boolean replicated) {
  /**
   * A local document is in no view or changes feed, is not replicated, and goes with its database.
   */
  private static final String MARK = "_local/amqp-relay-index";

  static IndexSource read(Database db) {
    JsonNode info = db.queries().info();
    JsonNode mark = db.read(MARK);
    return new IndexSource(
        mark == null ? null : mark.path("mark").textValue(),
        ChangeReader.number(info.path("purge_seq").asText("0")),
        ChangeReader.number(info.path("update_seq").asText("0")),
        info.at("/cluster/n").asInt() > 1);
  }

  /** Gives the database a mark unless it has one, and returns its mark. */
  static String mark(Database db) {
    String fresh = UUID.randomUUID().toString();
    return db.update(MARK, old -> old.has("mark") ? old : old.put("mark", fresh))
        .path("mark")
        .asText();
  }

  /** A single copy with fewer updates than were indexed has been restored from a backup. */
  boolean isSourceOf(IndexHead head) {
    return head.source().equals(mark)
        && (replicated || updates >= ChangeReader.number(head.checkpoint()));
  }
}
