package io.amqprelay.relay.replay;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.path.MessageFields;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * What the broker has accepted so far. It refuses a message for its size, its exchange, its {@code
 * user_id} or an odd property by closing the channel, which loses the confirms of all others. So a
 * copy that is unlike the accepted ones is sent alone. Not thread-safe.
 */
final class AcceptedCopies {
  private static final int MOST_KINDS = 10_000;

  private final Set<List<Object>> kinds = new HashSet<>();
  private long largestBody = -1;

  /** Whether the broker is known to take such a copy, and to say which it was if it returns it. */
  boolean cover(String exchange, JsonNode properties, byte[] body) {
    return body.length <= largestBody
        && kinds.contains(kind(exchange, properties))
        && !properties.path("headers").has(MessageFields.UNREADABLE_HEADERS);
  }

  void add(String exchange, JsonNode properties, byte[] body) {
    largestBody = Math.max(largestBody, body.length);
    if (kinds.size() < MOST_KINDS) {
      kinds.add(kind(exchange, properties));
    }
  }

  /** The parts of a message that RabbitMQ checks. */
  private static List<Object> kind(String exchange, JsonNode properties) {
    String expiration = properties.path("expiration").asText("0");
    JsonNode headers = properties.path("headers");
    return List.of(
        exchange,
        properties.path("user_id"),
        expiration.matches("[0-9]{1,9}") ? "" : "=" + expiration,
        properties.path("reply_to").asText().equals("amq.rabbitmq.reply-to"),
        headers.path("CC").getNodeType(),
        headers.path("BCC").getNodeType());
  }
}
