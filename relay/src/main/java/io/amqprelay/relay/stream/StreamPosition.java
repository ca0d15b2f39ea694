package io.amqprelay.relay.stream;

import com.rabbitmq.client.AMQP.BasicProperties;
import io.amqprelay.message.document.AmqpMessage;
import io.amqprelay.message.document.DocumentIds;
import io.amqprelay.message.drop.DropPaths;

/**
 * A message in a stream, and a hash by which to know it again.
 *
 * @param drop what the hash leaves out
 */
public record StreamPosition(long offset, String fingerprint, DropPaths drop) {
  /** Throws a {@link MissingOffsetException} if the delivery has no offset. */
  public static StreamPosition of(BasicProperties delivered, AmqpMessage message, DropPaths drop) {
    return new StreamPosition(
        OffsetHeader.read(delivered), DocumentIds.fingerprint(message, drop), drop);
  }
}
