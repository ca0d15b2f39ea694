package io.amqprelay.ledger;

import java.util.Locale;
import java.util.Map;

/** RabbitMQ's kinds of queue. Each phase has one of each. */
enum QueueType {
  CLASSIC,
  QUORUM,
  STREAM;

  Map<String, Object> arguments() {
    return Map.of("x-queue-type", toString());
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
