package io.amqprelay.message.failure;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;

/**
 * The headers that a copy of a dead letter gets, so that its next failure is linked to the earlier
 * ones.
 */
public final class AttemptHeaders {
  /** The number of the attempt that the copy is. */
  public static final String NUMBER = "x-relay-attempt";

  /** The ids of the dead letters of its last attempts, the oldest first. */
  public static final String EARLIER = "x-relay-earlier-attempts";

  private static final int LINKED = 10;

  private AttemptHeaders() {}

  static void addTo(ObjectNode failure, JsonNode headers) {
    failure.put("attempt", Math.max(1, headers.path(NUMBER).asInt()));
    headers
        .path(EARLIER)
        .valueStream()
        .filter(JsonNode::isTextual)
        .limit(LINKED)
        .forEach(id -> failure.withArrayProperty("earlier").add(id));
  }

  /** The headers for a copy of a document; none unless it is a dead letter's. */
  public static ObjectNode ofCopy(JsonNode document) {
    ObjectNode headers = Json.object();
    if (FailureGroup.of(document) != null) {
      JsonNode failure = document.path(Failure.FIELD);
      JsonNode earlier = failure.path("earlier");
      headers
          .put(NUMBER, failure.path("attempt").asInt() + 1)
          .putArray(EARLIER)
          .addAll(earlier.valueStream().skip(Math.max(0, earlier.size() + 1 - LINKED)).toList())
          .add(document.path("_id").asText());
    }
    return headers;
  }
}
