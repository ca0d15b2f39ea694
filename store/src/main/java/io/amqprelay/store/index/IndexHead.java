package io.amqprelay.store.index;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import io.amqprelay.store.changes.ChangeFeed;
import org.jspecify.annotations.Nullable;

/**
 * The fields of the index's head that are not encrypted.
 *
 * @param source see {@link IndexSource#mark}
 * @param saves see {@link IndexSource#saves}
 * @param purges how many of the message database's purges it has taken in; {@code _changes} does
 *     not list them
 */
record IndexHead(
    @Nullable String revision,
    int version,
    String source,
    long saves,
    long purges,
    String position,
    boolean built,
    long blocks) {
  static final String ID = "head";

  /** An index of another version is built again. */
  static final int VERSION = 3;

  ObjectNode toJson() {
    ObjectNode json =
        Json.object()
            .put("_id", ID)
            .put("version", version)
            .put("source", source)
            .put("saves", saves)
            .put("purges", purges)
            .put("position", position)
            .put("built", built)
            .put("blocks", blocks);
    return revision == null ? json : json.put("_rev", revision);
  }

  static IndexHead read(JsonNode json) {
    return new IndexHead(
        json.path("_rev").textValue(),
        json.path("version").asInt(),
        json.path("source").asText(),
        json.path("saves").asLong(),
        json.path("purges").asLong(),
        json.path("position").asText(ChangeFeed.START),
        json.path("built").asBoolean(),
        json.path("blocks").asLong());
  }
}
