package io.amqprelay.message.document;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.failure.AttemptHeaders;
import io.amqprelay.message.json.Json;
import java.util.Set;

/**
 * Which properties tell two messages apart: all but those that are known to change between
 * deliveries, or between a publisher's attempts.
 */
final class MessageIdentity {
  /**
   * A publisher sets the first two anew for each attempt. A stream or a shovel may set the third.
   */
  private static final Set<String> CHANGING_PROPERTIES =
      Set.of("timestamp", "expiration", "delivery_mode");

  private static final Set<String> CHANGING_HEADERS =
      Set.of(
          "x-delivery-count",
          "x-acquired-count",
          "x-stream-offset",
          "timestamp_in_ms",
          "x-routed-by",
          "x-opt-rabbitmq-received-time",
          "x-shovelled-timestamp",
          "x-opt-shovelled-timestamp",
          AttemptHeaders.NUMBER,
          AttemptHeaders.EARLIER,
          ReplayHeaders.ID,
          ReplayHeaders.RUN);

  /** Federation's list of the brokers that a message came through. */
  private static final String RECEIVED_FROM = "x-received-from";

  private MessageIdentity() {}

  /** A new object with the properties that count, other than the {@code message_id}. */
  static ObjectNode countedProperties(AmqpMessage message) {
    ObjectNode counted = Json.object().setAll(message.properties());
    counted.remove(CHANGING_PROPERTIES).remove("message_id");
    if (counted.get("headers") instanceof ObjectNode given) {
      ObjectNode headers = counted.putObject("headers").setAll(given);
      headers.remove(CHANGING_HEADERS);
      if (given.has(RECEIVED_FROM)) {
        JsonNode hops = given.get(RECEIVED_FROM).deepCopy();
        hops.findParents("redelivered").forEach(hop -> ((ObjectNode) hop).remove("redelivered"));
        headers.set(RECEIVED_FROM, hops);
      }
      String replay = ReplayHeaders.failedReplay(message.exchange(), message.routingKey(), given);
      if (!replay.isEmpty()) {
        headers.put(ReplayHeaders.RUN, replay);
      }
    }
    return counted;
  }
}
