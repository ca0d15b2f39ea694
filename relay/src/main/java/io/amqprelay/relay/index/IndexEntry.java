package io.amqprelay.relay.index;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import io.amqprelay.message.json.Json;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the index knows of one document.
 *
 * @param feeds none if the document is deleted, or is no message
 */
public record IndexEntry(
    String id,
    long seq,
    List<String> feeds,
    @Nullable String correlationId,
    @Nullable String messageId) {
  private static final int OBJECT_BYTES = 48;

  public static IndexEntry of(String id, JsonNode document) {
    JsonNode feed = document.path("feed");
    List<String> feeds = names(feed.isArray() ? feed.valueStream() : Stream.of(feed));
    if (feeds.isEmpty() || !document.path("seq").isNumber()) {
      return absent(id);
    }
    JsonNode properties = document.path("properties");
    return new IndexEntry(
        id,
        document.path("seq").asLong(),
        feeds,
        properties.path("correlation_id").textValue(),
        properties.path("message_id").textValue());
  }

  static IndexEntry absent(String id) {
    return new IndexEntry(id, 0, List.of(), null, null);
  }

  private static List<String> names(Stream<JsonNode> values) {
    return List.copyOf(
        values.filter(JsonNode::isTextual).map(JsonNode::textValue).distinct().toList());
  }

  public boolean isMessage() {
    return !feeds.isEmpty();
  }

  IndexEntry withOnly(Predicate<String> wanted) {
    return feeds.stream().allMatch(wanted)
        ? this
        : new IndexEntry(id, seq, feeds.stream().filter(wanted).toList(), correlationId, messageId);
  }

  /** About how much memory it takes, which is more than its JSON does. */
  long weight() {
    long weight = 2 * OBJECT_BYTES + weigh(id) + weigh(correlationId) + weigh(messageId);
    for (String feed : feeds) {
      weight += weigh(feed);
    }
    return weight;
  }

  static long weigh(@Nullable String text) {
    return text == null ? 0 : OBJECT_BYTES + text.length();
  }

  /** The functions in {@link IndexView} read this array by position. */
  ArrayNode toJson() {
    ArrayNode json = Json.array().add(id).add(seq);
    feeds.forEach(json.addArray()::add);
    return json.add(correlationId).add(messageId);
  }

  static IndexEntry read(JsonNode json) {
    return new IndexEntry(
        json.path(0).asText(),
        json.path(1).asLong(),
        names(json.path(2).valueStream()),
        json.path(3).textValue(),
        json.path(4).textValue());
  }
}
