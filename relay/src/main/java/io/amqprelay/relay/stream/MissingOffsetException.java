package io.amqprelay.relay.stream;

import io.amqprelay.client.connect.ServerException;

/** A queue that was taken for a stream delivered a message without an offset. */
public final class MissingOffsetException extends ServerException {
  public MissingOffsetException() {
    super(
        "the broker delivers from this stream without x-stream-offset, so equal messages cannot be"
            + " told apart; they stay in the queue. Read streams only from RabbitMQ");
  }
}
