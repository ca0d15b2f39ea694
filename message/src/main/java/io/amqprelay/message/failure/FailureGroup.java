package io.amqprelay.message.failure;

import com.fasterxml.jackson.databind.JsonNode;
import org.jspecify.annotations.Nullable;

/**
 * What dead letters are grouped by.
 *
 * @param via {@code queue} or {@code exchange}; empty for an unknown origin
 */
public record FailureGroup(String origin, String via, String reason) {
  /**
   * Null unless the document is a dead letter's. Another listener's template may have a field of
   * the name.
   */
  public static @Nullable FailureGroup of(JsonNode document) {
    JsonNode failure = document.path(Failure.FIELD);
    return failure.path("origin").isTextual()
            && failure.path("reason").isTextual()
            && failure.path("attempt").isInt()
        ? new FailureGroup(
            failure.path("origin").asText(),
            failure.has("queue") ? "queue" : failure.has("exchange") ? "exchange" : "",
            failure.path("reason").asText())
        : null;
  }
}
