package io.amqprelay.message.failure;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * RabbitMQ's {@code x-death}, which lists the queues that a message was dead-lettered from, the
 * newest first.
 */
final class DeathHeaders implements FailureHeaders {
  static final String EXPIRED = "expired";

  /** A message that was rejected and then waited in a delay queue failed where it was rejected. */
  @Override
  public @Nullable Failure read(JsonNode headers, String queue) {
    List<JsonNode> deaths =
        headers.path("x-death").valueStream().filter(it -> it.path("queue").isTextual()).toList();
    return deaths.stream()
        .filter(it -> !it.path("reason").asText().equals(EXPIRED))
        .findFirst()
        .or(() -> deaths.stream().findFirst())
        .map(DeathHeaders::of)
        .orElse(null);
  }

  static Failure of(JsonNode death) {
    return new Failure(
        Origin.ofQueue(death.path("queue").asText(), death.at("/routing-keys/0").textValue()),
        Failure.generalize(death.path("reason").asText(Failure.UNKNOWN.reason())),
        null,
        null);
  }

  @Override
  public boolean adds(String header) {
    return header.matches("x-death|x-(first|last)-death-.*|x-(delivery|acquired)-count");
  }
}
