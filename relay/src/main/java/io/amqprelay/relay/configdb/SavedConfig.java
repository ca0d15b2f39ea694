package io.amqprelay.relay.configdb;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.config.Placement;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The config as a command finds it, without CouchDB's own keys. Reading it writes nothing.
 *
 * @param document null if there is none
 * @param good the state that relays follow: the document, or else the last good one, if any
 * @param mistake why relays do not follow the document; null if they do, or there is none
 */
public record SavedConfig(
    @Nullable ObjectNode document, @Nullable ObjectNode good, @Nullable String mistake) {

  /** Throws {@link CouchException} also if the database is missing. */
  public static SavedConfig read(Database db) {
    ObjectNode document = db.read(ConfigDocument.ID);
    ObjectNode record = requireNonNullElse(db.read(LastGoodConfig.ID), Json.object());
    // The usual case, which spares a command the compiling of every listener's conditions.
    if (document != null && LastGoodConfig.holds(record, document)) {
      ObjectNode content = LastGoodConfig.content(document);
      return new SavedConfig(content, content, null);
    }
    LastGoodConfig last = LastGoodConfig.in(record, null);
    ObjectNode lastGood = last == null ? null : LastGoodConfig.content(last.document());
    if (document == null) {
      return new SavedConfig(null, lastGood, null);
    }
    ObjectNode content = LastGoodConfig.content(document);
    try {
      LastGoodConfig.accept(document, last, db);
      return new SavedConfig(content, content, null);
    } catch (ConfigException e) {
      return new SavedConfig(content, lastGood, e.getMessage());
    }
  }

  /** Like {@link #read}, but a missing database counts as one with no config. */
  public static SavedConfig readIfAny(Database db) {
    try {
      return read(db);
    } catch (CouchException e) {
      if (e.isMissingDatabase()) {
        return new SavedConfig(null, null, null);
      }
      throw e;
    }
  }

  /** The listeners that have queues in the broker, by the leader's record. */
  public static List<Placement> declared(Database db) {
    return db.exists() ? LastGoodConfig.declared(db) : List.of();
  }

  /** The good state; without one the document as it is, or an empty object. */
  public ObjectNode inForce() {
    return good != null ? good : requireNonNullElse(document, Json.object());
  }
}
