package io.amqprelay.store.index;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.json.Json;
import io.amqprelay.store.changes.ChangeFeed;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A message database at one moment, as far as its index depends on it.
 *
 * @param mark is new for each index, and so tells this database from an earlier one of its name;
 *     empty until it is indexed
 * @param key encrypts the index
 * @param saves how often the index was saved. A database that is restored from a backup has fewer
 *     than its index.
 */
record IndexSource(
    String mark, String key, long saves, long purges, long updates, boolean replicated) {
  /**
   * A local document is in no view or changes feed, is not replicated, and goes with its database.
   */
  private static final String ID = "_local/amqp-relay-index";

  static IndexSource read(Database db) {
    JsonNode info = db.queries().info();
    JsonNode own = requireNonNullElse(db.read(ID), Json.object());
    return new IndexSource(
        own.path("mark").asText(),
        own.path("key").asText(),
        own.path("saves").asLong(),
        ChangeFeed.updates(info.path("purge_seq").asText("0")),
        ChangeFeed.updates(info.path("update_seq").asText("0")),
        info.at("/cluster/n").asInt() > 1);
  }

  /** Gives the database a new mark and key, so that no earlier index fits it. */
  static IndexSource renew(Database db) {
    db.update(
        ID,
        old ->
            Json.object()
                .put("mark", UUID.randomUUID().toString())
                .put("key", IndexCipher.newKey())
                .put("saves", 0));
    return read(db);
  }

  /** Counts a save that follows this head, before it is made. */
  static void countSave(Database db, IndexHead head) {
    db.update(
        ID,
        old -> {
          if (!old.path("mark").asText().equals(head.source())
              || old.path("saves").asLong() < head.saves()) {
            throw new IndexMismatchException("the database has been replaced");
          }
          return old.put("saves", Math.max(old.path("saves").asLong(), head.saves() + 1));
        });
  }

  /**
   * Why an index cannot be used for this database; null if it can. Read the head first, which could
   * otherwise be ahead.
   */
  @Nullable String misfit(IndexHead head) {
    if (head.version() != IndexHead.VERSION) {
      return "it is of another version";
    }
    return head.source().equals(mark) && head.saves() <= saves && has(head.position())
        ? null
        : "the database has been replaced, or restored from a backup";
  }

  /** A cluster's copies count their updates differently. */
  boolean has(String position) {
    return replicated || updates >= ChangeFeed.updates(position);
  }

  @Override
  public String toString() {
    return mark;
  }
}
