package io.amqprelay.relay.configdb;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.couch.Database;
import io.amqprelay.client.couch.Revisions;
import io.amqprelay.config.Config;
import io.amqprelay.config.ForgottenKeys;
import io.amqprelay.config.Placement;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A state of the config document that was found good. The latest is saved in the config database
 * before any relay acts on it, so that every relay falls back to it, also after a restart.
 *
 * @param document with the {@code _rev} that it had
 */
record LastGoodConfig(ObjectNode document, Config config) {
  static final String ID = "last-good-config";

  private static final String CONTENT = "config";
  private static final String REVISION = "config-revision";

  /**
   * Reads a state that follows {@code last}. Invalid specs are tolerated in the first state. An
   * edit that adds one is refused: it may be a typo in a running listener, which would otherwise
   * stop.
   *
   * @throws ConfigException if the state is not good
   */
  static LastGoodConfig accept(ObjectNode document, @Nullable LastGoodConfig last, Database db) {
    if (last != null && content(last.document).equals(content(document))) {
      return new LastGoodConfig(document, last.config);
    }
    Config config = Config.read(document);
    if (last == null) {
      refuseLostListeners(document, db);
    } else {
      ForgottenKeys.check(last.document, document);
      config.refuseMistakesNotIn(last.config);
    }
    return new LastGoodConfig(document, config);
  }

  /** Earlier releases saved no good state, so only their listeners show what a slip has lost. */
  private static void refuseLostListeners(JsonNode document, Database db) {
    List<Placement> declared = ForgottenKeys.lacksListen(document) ? declared(db) : List.of();
    if (!declared.isEmpty()) {
      throw new ConfigException(
          "listen",
          ("is missing, but the listeners %s have queues, and no earlier state is saved; write"
                  + " the whole config again, with its message-db: amqp-relay apply FILE")
              .formatted(declared.stream().map(Placement::id).toList()));
    }
  }

  /** The listeners that a leader has declared in the broker, by its record of them. */
  static List<Placement> declared(Database db) {
    return db.readBranches("declared").stream()
        .flatMap(branch -> branch.path("listeners").valueStream())
        .map(item -> Placement.read(item, "declared"))
        .distinct()
        .toList();
  }

  /** The saved record, from a quorum; an empty object if there is none. */
  static ObjectNode readRecord(Database db) {
    ObjectNode record = db.readResolved(ID, LastGoodConfig::later);
    return record == null ? Json.object() : record;
  }

  private static ObjectNode later(ObjectNode one, ObjectNode other) {
    return Revisions.ORDER.compare(one.path(REVISION).asText(), other.path(REVISION).asText()) >= 0
        ? one
        : other;
  }

  /** The state in a record; {@code known} if the record has none that can be read. */
  static @Nullable LastGoodConfig in(JsonNode record, @Nullable LastGoodConfig known) {
    if (!(record.get(CONTENT) instanceof ObjectNode content)) {
      return known;
    }
    ObjectNode document = content.deepCopy().put("_rev", record.path(REVISION).asText());
    try {
      boolean same = known != null && content.equals(content(known.document));
      return new LastGoodConfig(
          document, known != null && same ? known.config : Config.read(document));
    } catch (ConfigException e) {
      return known;
    }
  }

  /** Saves this state over the record that was read, unless that has it. May meet a conflict. */
  void saveOver(ObjectNode record, Database db) {
    if (!holds(record, document)) {
      ObjectNode next = record.deepCopy().put("_id", ID).put(REVISION, Revisions.of(document));
      db.write(next.set(CONTENT, content(document)));
    }
  }

  static boolean holds(JsonNode record, ObjectNode document) {
    return content(document).equals(record.get(CONTENT));
  }

  /** A copy of a document without CouchDB's own keys. */
  static ObjectNode content(ObjectNode document) {
    ObjectNode content = document.deepCopy();
    content.properties().removeIf(entry -> entry.getKey().startsWith("_"));
    return content;
  }
}
