package io.amqprelay.relay.amqp;

import io.amqprelay.client.connect.ServerException;

/** The broker nacked a publish. It does so if any one of the message's queues did not take it. */
public final class NackException extends ServerException {
  public NackException() {
    super(
        "the broker refused it for a queue that is full or whose node is down;"
            + " other queues may have it");
  }
}
