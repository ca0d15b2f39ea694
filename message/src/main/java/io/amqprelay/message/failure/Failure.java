package io.amqprelay.message.failure;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Strings;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.json.StrictText;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A failure of a message's consumer.
 *
 * @param reason short, and the same for failures that differ only in numbers and ids
 * @param exception its type and text
 */
public record Failure(
    Origin origin, String reason, @Nullable String exception, @Nullable String stackTrace) {
  /** The field of a dead letter's document. */
  public static final String FIELD = "failure";

  public static final Failure UNKNOWN = new Failure(Origin.UNKNOWN, "unknown", null, null);

  /**
   * The frameworks come first: a message that one has moved to an error queue may have waited in a
   * delay queue before.
   */
  private static final List<FailureHeaders> SOURCES =
      List.of(
          new SpringHeaders(),
          new MassTransitHeaders(),
          new NServiceBusHeaders(),
          new DeathHeaders());

  private static final int REASON_CHARACTERS = 160;

  /** A word with a digit or an at sign in it, or a run of hex letters as long as an id. */
  private static final Pattern VARYING =
      Pattern.compile(
          "(?U)(?<![\\w@+-])(?:(?=[\\w.:+-]*?[\\d@])[\\w@+-]++(?:[.:,][\\w@+-]++)*+|[a-fA-F-]{16,}+)");

  /**
   * Null if the headers tell of none. {@code queue} is the one that the message was read from, if
   * that is known.
   */
  public static @Nullable Failure in(JsonNode headers, String queue) {
    return SOURCES.stream()
        .map(source -> source.read(headers, queue))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  /**
   * Whether a header was added by a failure or a delivery, and was no part of the message as it was
   * sent.
   */
  public static boolean isFailureHeader(String name) {
    return SOURCES.stream().anyMatch(source -> source.adds(name));
  }

  /** A failure by an exception, of which any part may be empty. */
  static Failure of(Origin origin, String type, String text, String stackTrace) {
    String joiner = type.isEmpty() || text.isEmpty() ? "" : ": ";
    String reason =
        type.replaceFirst("[`\\[].*", "").replaceFirst(".*[.$+]", "") + joiner + generalize(text);
    return new Failure(
        origin,
        reason.isEmpty() ? UNKNOWN.reason : reason,
        Strings.emptyToNull(type + joiner + text),
        Strings.emptyToNull(stackTrace));
  }

  /** The start of a text's first line, with {@code #} for each number and id. */
  public static String generalize(String text) {
    String line = text.strip().lines().findFirst().orElse("");
    return StrictText.start(
        VARYING
            .matcher(StrictText.start(line, 10 * REASON_CHARACTERS))
            .replaceAll("#")
            .replaceAll("#(?:, ?#)+", "#"),
        REASON_CHARACTERS);
  }

  /** The value of {@link #FIELD}, for a message with these headers. */
  public ObjectNode toJson(JsonNode headers) {
    ObjectNode json =
        Json.object()
            .put("origin", origin.name())
            .put("queue", origin.queue())
            .put("exchange", origin.exchange())
            .put("routing_key", origin.routingKey())
            .put("reason", reason)
            .put("exception", exception)
            .put("stack_trace", stackTrace);
    AttemptHeaders.addTo(json.removeIf(JsonNode::isNull), headers);
    return json;
  }

  /** The origin in a dead letter's document; null for another message. */
  public static @Nullable Origin originIn(JsonNode document) {
    JsonNode failure = document.path(FIELD);
    return FailureGroup.of(document) == null
        ? null
        : new Origin(
            failure.path("queue").textValue(),
            failure.path("exchange").textValue(),
            failure.path("routing_key").textValue());
  }
}
