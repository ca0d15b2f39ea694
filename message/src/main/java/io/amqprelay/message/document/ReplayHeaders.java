package io.amqprelay.message.document;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.json.Digest;
import io.amqprelay.message.json.Json;
import java.util.Map;

/**
 * The two headers of a republished copy. They tell a copy that a listener gets straight back, which
 * is a repeat, from one that has failed again, which is new. Nothing else would: RabbitMQ starts
 * {@code x-death} anew for a copy, and its times are whole seconds.
 *
 * <p>{@link #RUN} has parts between dots: the run's name; a hash of the exchange and the routing
 * key that the copy was published with; and, if the stored message was itself a copy that had
 * failed, a hash of that replay.
 */
public final class ReplayHeaders {
  /** The {@code _id} of the stored message. */
  public static final String ID = "x-relay-republished-id";

  public static final String RUN = "x-relay-republished-run";

  private ReplayHeaders() {}

  /** The headers for a copy of a stored document that is published with this exchange and key. */
  public static Map<String, String> of(JsonNode document, String run, String exchange, String key) {
    String earlier =
        failedReplay(
            document.path("exchange").asText(),
            document.path("routing_key").asText(),
            headersOf(document));
    return Map.of(
        ID,
        document.path("_id").asText(),
        RUN,
        run + "." + hash(exchange, key) + (earlier.isEmpty() ? "" : "." + earlier));
  }

  /** Whether a stored document is of a copy that this run sent. */
  public static boolean isOfRun(JsonNode document, String run) {
    return headersOf(document).path(RUN).asText().startsWith(run);
  }

  private static JsonNode headersOf(JsonNode document) {
    return Json.tree(document.path("properties")).path("headers");
  }

  /**
   * Names the last replay after which a message came with another exchange or key than it was sent
   * with, as a dead letter does. Empty if there was none.
   */
  static String failedReplay(String exchange, String key, JsonNode headers) {
    String run = headers.path(RUN).asText();
    if (run.isEmpty()) {
      return "";
    }
    String[] parts = run.split("\\.", -1);
    // A copy sent by the release before `v: 2` has only the run's name.
    boolean straight =
        parts.length == 1 ? !headers.has("x-death") : parts[1].equals(hash(exchange, key));
    if (!straight) {
      return new Digest().add(headers.path(ID).asText()).add(run).hex(8);
    }
    return parts.length > 2 ? parts[2] : "";
  }

  private static String hash(String exchange, String key) {
    return new Digest().add(exchange).add(key).hex(4);
  }
}
