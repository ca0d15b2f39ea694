package io.amqprelay.relay.amqp;

import io.amqprelay.client.connect.ServerException;
import io.amqprelay.config.QueueKind;

/** A queue exists and does not answer, though the node that the relay is connected to does. */
public final class QueueUnavailableException extends ServerException {
  QueueUnavailableException(String queue, QueueKind kind) {
    super(
        (kind == QueueKind.CLASSIC
                ? "the queue %s is not replicated, and its node is down or does not answer; it goes on when that node is back"
                : "the replicated queue %s does not answer; check that most of its nodes run")
            .formatted(queue));
  }
}
