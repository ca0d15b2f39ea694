package io.amqprelay.message.failure;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A stored message as it first was: without the headers of a failure, and out of the wrapping of
 * RabbitMQ's firehose.
 *
 * @param properties a copy, which the caller may change
 * @param origin where it failed, or else the exchange that it came through
 */
public record OriginalMessage(
    ObjectNode properties, JsonNode headerTypes, String routingKey, Origin origin) {
  private static final String FIREHOSE = "amq.rabbitmq.trace";
  private static final String DELIVERED = "deliver.";

  /**
   * Takes a document with its properties and the types of its headers.
   *
   * @param hasConsumers asked of a queue in which a message has expired that no listener declared a
   *     dead letter. One without consumers is a delay queue.
   */
  public static OriginalMessage of(
      JsonNode document,
      ObjectNode properties,
      JsonNode headerTypes,
      Predicate<String> hasConsumers) {
    String key = document.path("routing_key").asText();
    String exchange = document.path("exchange").asText();
    JsonNode headers = properties.path("headers");
    if (exchange.equals(FIREHOSE)
        && headers.has("exchange_name")
        && headers.get("properties") instanceof ObjectNode inner) {
      String innerKey = headers.at("/routing_keys/0").asText();
      return new OriginalMessage(
          inner.deepCopy(),
          headerTypes.path("properties").path("headers"),
          innerKey,
          key.startsWith(DELIVERED)
              ? Origin.ofQueue(key.substring(DELIVERED.length()), innerKey)
              : new Origin(null, headers.path("exchange_name").asText(), innerKey));
    }
    Origin origin =
        FailureGroup.of(document) != null
            ? Failure.originIn(document)
            : undeclared(headers, exchange.isEmpty() ? key : exchange, hasConsumers);
    if (origin == null) {
      return new OriginalMessage(
          properties.deepCopy(), headerTypes, key, Origin.through(exchange, key));
    }
    return new OriginalMessage(
        withoutFailure(properties),
        headerTypes,
        requireNonNullElse(origin.routingKey(), key),
        origin);
  }

  /** Where a message failed that no listener declared a dead letter; null if it has not. */
  private static @Nullable Origin undeclared(
      JsonNode headers, String readFrom, Predicate<String> hasConsumers) {
    JsonNode last = headers.at("/x-death/0");
    Failure byFramework =
        headers instanceof ObjectNode all
            ? Failure.in(all.deepCopy().without("x-death"), readFrom)
            : null;
    if (byFramework != null) {
      return byFramework.origin();
    }
    return !last.path("queue").isTextual()
            || (last.path("reason").asText().equals(DeathHeaders.EXPIRED)
                && !hasConsumers.test(last.path("queue").asText()))
        ? null
        : DeathHeaders.of(last).origin();
  }

  /** RabbitMQ moves a dead letter's {@code expiration} into its {@code x-death}. */
  private static ObjectNode withoutFailure(ObjectNode stored) {
    ObjectNode properties = stored.deepCopy();
    if (properties.get("headers") instanceof ObjectNode headers) {
      JsonNode expiration = headers.at("/x-death/0/original-expiration");
      if (expiration.isTextual()) {
        properties.putIfAbsent("expiration", expiration);
      }
      headers.properties().removeIf(header -> Failure.isFailureHeader(header.getKey()));
    }
    return properties;
  }
}
