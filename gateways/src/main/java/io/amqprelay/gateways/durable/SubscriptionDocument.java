package io.amqprelay.gateways.durable;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.Digest;
import io.amqprelay.config.json.Json;
import io.amqprelay.gateways.plugin.Subscription;
import java.time.Instant;
import java.util.Optional;
import java.util.UUID;

/**
 * A durable subscription, as its document in the config database has it.
 *
 * @param token names its queue. It is new after each unsubscribe, so that nothing that waited for
 *     an ended subscription reaches a later one.
 */
record SubscriptionDocument(
    String documentId,
    long revision,
    String token,
    String topic,
    String id,
    JsonNode data,
    boolean disabled,
    Optional<Failure> lastFailure)
    implements Subscription {
  static final String PREFIX = "subscriber:";

  static String prefix(String gateway) {
    return PREFIX + gateway + ":";
  }

  static String documentId(String gateway, String topic, String id) {
    return prefix(gateway) + new Digest().add(topic).add(id).hex(16);
  }

  static long revision(JsonNode document) {
    return Long.parseLong(document.path("_rev").asText().split("-", 2)[0]);
  }

  static SubscriptionDocument read(JsonNode document) {
    JsonNode failure = document.path("last-failure");
    return new SubscriptionDocument(
        document.path("_id").asText(),
        revision(document),
        document.path("token").asText(),
        document.path("topic").asText(),
        document.path("subscriber").asText(),
        document.path("data"),
        document.path("disabled").asBoolean(),
        failure.isObject()
            ? Optional.of(
                new Failure(
                    Instant.ofEpochMilli(failure.path("at").asLong()),
                    failure.path("reason").asText()))
            : Optional.empty());
  }

  /** The document for a subscription that takes the place of {@code old}, which may be empty. */
  static ObjectNode write(JsonNode old, String topic, String id, JsonNode data) {
    return Json.object()
        .put("token", old.path("token").asText(UUID.randomUUID().toString()))
        .put("topic", topic)
        .put("subscriber", id)
        .set("data", data);
  }

  static ObjectNode withFailure(ObjectNode document, Instant at, String reason) {
    document.putObject("last-failure").put("at", at.toEpochMilli()).put("reason", reason);
    return document;
  }

  /** The data may hold a secret. */
  @Override
  public String toString() {
    return documentId;
  }
}
