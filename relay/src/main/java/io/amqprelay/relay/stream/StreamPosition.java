package io.amqprelay.relay.stream;

import io.amqprelay.relay.document.AmqpMessage;
import io.amqprelay.relay.document.DocumentIds;

/** A message in a stream, and a hash by which to know it again. */
public record StreamPosition(long offset, String fingerprint) {
  static final String OFFSET = "x-stream-offset";

  public static StreamPosition of(AmqpMessage message) {
    return new StreamPosition(
        message.properties().path("headers").path(OFFSET).asLong(),
        DocumentIds.fingerprint(message));
  }
}
