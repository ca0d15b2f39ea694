package io.amqprelay.relay.stream;

import io.amqprelay.message.document.AmqpMessage;
import io.amqprelay.message.document.DocumentIds;
import io.amqprelay.message.drop.DropPaths;

/**
 * A message in a stream, and a hash by which to know it again.
 *
 * @param drop what the hash leaves out
 */
public record StreamPosition(long offset, String fingerprint, DropPaths drop) {
  static final String OFFSET = "x-stream-offset";

  public static StreamPosition of(AmqpMessage message, DropPaths drop) {
    return new StreamPosition(
        message.properties().path("headers").path(OFFSET).asLong(),
        DocumentIds.fingerprint(message, drop),
        drop);
  }
}
