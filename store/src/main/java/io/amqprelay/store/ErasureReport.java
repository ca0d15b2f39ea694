package io.amqprelay.store;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import java.util.List;

/**
 * What an erasure found in one database.
 *
 * @param unfinished whether an earlier erasure had stopped before the files were rewritten
 * @param examples some of the selected messages: {@code id}, {@code received} and {@code
 *     routing_key}
 * @param unjudgedIds some of the messages that could not be judged
 * @param searchDesigns the design documents whose full-text indexes were not reached
 */
public record ErasureReport(
    String db,
    long messages,
    long tombstones,
    long tombstonesLeft,
    long unjudged,
    boolean unfinished,
    ArrayNode examples,
    List<String> unjudgedIds,
    List<String> searchDesigns) {
  /** It names no message. */
  public ObjectNode toJson() {
    return Json.object()
        .put("db", db)
        .put("messages", messages)
        .put("tombstones", tombstones)
        .put("tombstones-left", tombstonesLeft)
        .put("unjudged", unjudged)
        .put("unfinished", unfinished);
  }
}
