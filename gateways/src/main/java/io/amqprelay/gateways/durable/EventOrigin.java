package io.amqprelay.gateways.durable;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import io.amqprelay.gateways.AmqpEvents;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The {@code exchange} and {@code properties} that an event was published with. A replay, and a
 * delivery that is queued again, carry them in a header for the subscription's {@code where}.
 */
final class EventOrigin {
  private static final String HEADER = "x-relay-origin";

  /** A message's properties must fit one frame, by default 128 KiB. */
  private static final int MAX_BYTES = 32 << 10;

  private EventOrigin() {}

  static ObjectNode of(String exchange, JsonNode properties) {
    return Json.object().put("exchange", exchange).set("properties", properties);
  }

  /** Leaves out an origin that is too large. */
  static BasicProperties addTo(BasicProperties properties, @Nullable JsonNode origin) {
    byte[] json = origin == null ? null : Json.bytes(origin);
    if (json == null || json.length > MAX_BYTES) {
      return properties;
    }
    Map<String, Object> headers =
        new HashMap<>(requireNonNullElse(properties.getHeaders(), Map.of()));
    headers.put(HEADER, new String(json, UTF_8));
    return properties.builder().headers(headers).build();
  }

  static @Nullable ObjectNode read(BasicProperties properties) {
    String json = AmqpEvents.header(properties, HEADER);
    try {
      return json != null && Json.MAPPER.readTree(json) instanceof ObjectNode origin
          ? origin
          : null;
    } catch (IOException notFromARelay) {
      return null;
    }
  }
}
