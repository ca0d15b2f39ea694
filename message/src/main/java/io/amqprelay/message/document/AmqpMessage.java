package io.amqprelay.message.document;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Envelope;
import io.amqprelay.message.drop.DropPaths;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.path.MessageFields;

/**
 * A message as it arrived.
 *
 * @param properties as the stored document has them; never changed
 * @param headerTypes see {@link HeaderTypes}; never changed
 */
@SuppressWarnings("ArrayRecordComponent") // Converted, never compared.
public record AmqpMessage(
    String exchange,
    String routingKey,
    ObjectNode properties,
    ObjectNode headerTypes,
    byte[] body) {
  /** About what the JVM spends on a JSON node and its place in the parent. */
  private static final int NODE_BYTES = 120;

  /** One whose headers have the types that their JSON implies. */
  public AmqpMessage(String exchange, String routingKey, ObjectNode properties, byte[] body) {
    this(exchange, routingKey, properties, Json.object(), body);
  }

  public static AmqpMessage of(Envelope envelope, BasicProperties properties, byte[] body) {
    return new AmqpMessage(
        envelope.getExchange(),
        envelope.getRoutingKey(),
        AmqpProperties.toJson(properties),
        HeaderTypes.of(properties.getHeaders()),
        body);
  }

  public AmqpMessage withBody(byte[] other) {
    return new AmqpMessage(exchange, routingKey, properties, headerTypes, other);
  }

  /** The message without the properties and headers that are dropped. Its body stays. */
  AmqpMessage withoutProperties(DropPaths drop) {
    ObjectNode rest = drop.fromProperties(properties);
    // A header table that could not be parsed is one value, and the dropped header may be in it.
    if (drop.changesHeaders()
        && rest.get("headers") instanceof ObjectNode headers
        && headers.has(MessageFields.UNREADABLE_HEADERS)) {
      headers.putNull(MessageFields.UNREADABLE_HEADERS);
    }
    return new AmqpMessage(
        exchange, routingKey, rest, HeaderTypes.remaining(headerTypes, rest.path("headers")), body);
  }

  /** A property's text; empty if the message has none. */
  String property(String name) {
    return properties.path(name).asText();
  }

  /** About how many bytes of the heap it takes. */
  public long weight() {
    return body.length + weight(properties) + (headerTypes.isEmpty() ? 0 : weight(headerTypes));
  }

  private static long weight(JsonNode node) {
    long weight = NODE_BYTES + (node.isTextual() ? 2L * node.textValue().length() : 0);
    for (JsonNode child : node) {
      weight += weight(child);
    }
    return weight;
  }
}
