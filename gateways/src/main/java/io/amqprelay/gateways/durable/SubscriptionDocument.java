package io.amqprelay.gateways.durable;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.couch.Revisions;
import io.amqprelay.gateways.plugin.Subscription;
import io.amqprelay.message.json.Digest;
import io.amqprelay.message.json.Json;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * A durable subscription, as its document in the config database has it.
 *
 * @param token names its queue. It is new after each unsubscribe, so that nothing that waited for
 *     an ended subscription reaches a later one.
 * @param mergedTokens name the queues of conflicting revisions. Those get no new events, and what
 *     they hold is delivered.
 */
record SubscriptionDocument(
    String documentId,
    String revision,
    String token,
    List<String> mergedTokens,
    String topic,
    String id,
    JsonNode data,
    boolean disabled,
    Optional<Failure> lastFailure,
    Optional<Instant> recovered)
    implements Subscription {
  static final String PREFIX = "subscriber:";
  static final String TOKEN = "token";
  static final String MERGED_TOKENS = "merged-tokens";
  static final String LAST_FAILURE = "last-failure";
  private static final String RECOVERED = "recovered";

  static String prefix(String gateway) {
    return PREFIX + gateway + ":";
  }

  static String documentId(String gateway, String topic, String id) {
    return prefix(gateway) + new Digest().add(topic).add(id).hex(16);
  }

  long generation() {
    return Revisions.generation(revision);
  }

  /** The tokens of all its queues. */
  List<String> tokens() {
    return Stream.concat(Stream.of(token), mergedTokens.stream()).toList();
  }

  static SubscriptionDocument read(JsonNode document) {
    JsonNode failure = document.path(LAST_FAILURE);
    return new SubscriptionDocument(
        document.path("_id").asText(),
        Revisions.of(document),
        document.path(TOKEN).asText(),
        document.path(MERGED_TOKENS).valueStream().map(JsonNode::asText).toList(),
        document.path("topic").asText(),
        document.path("subscriber").asText(),
        document.path("data"),
        document.path("disabled").asBoolean(),
        failure.isObject()
            ? Optional.of(
                new Failure(
                    Instant.ofEpochMilli(failure.path("at").asLong()),
                    failure.path("reason").asText()))
            : Optional.empty(),
        Optional.ofNullable(failure.get(RECOVERED)).map(at -> Instant.ofEpochMilli(at.asLong())));
  }

  /** The document for a subscription that takes the place of {@code old}, which may be empty. */
  static ObjectNode write(JsonNode old, String topic, String id, JsonNode data) {
    ObjectNode document =
        Json.object().put(TOKEN, old.path(TOKEN).asText(UUID.randomUUID().toString()));
    if (old.has(MERGED_TOKENS)) {
      document.set(MERGED_TOKENS, old.get(MERGED_TOKENS));
    }
    return document.put("topic", topic).put("subscriber", id).set("data", data);
  }

  static ObjectNode withFailure(ObjectNode document, Instant at, String reason) {
    document.putObject(LAST_FAILURE).put("at", at.toEpochMilli()).put("reason", reason);
    return document;
  }

  /** The time is kept inside the failure, so that the next failure clears it. */
  static ObjectNode withRecovery(ObjectNode document, Instant at) {
    document.withObjectProperty(LAST_FAILURE).put(RECOVERED, at.toEpochMilli());
    return document;
  }

  /** The data may hold a secret. */
  @Override
  public String toString() {
    return documentId;
  }
}
