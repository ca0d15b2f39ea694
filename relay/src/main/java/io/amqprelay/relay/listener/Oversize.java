package io.amqprelay.relay.listener;

import io.amqprelay.config.Settings;
import io.amqprelay.relay.session.Session;

/** A message at the head of a queue that is too large to take. Not thread-safe. */
final class Oversize {
  private final long bytes;
  private int deepest;

  Oversize(long bytes) {
    this.bytes = bytes;
  }

  String explain(Settings settings) {
    return "a message of %d bytes stays in the queue, and those behind it; %s"
        .formatted(
            bytes,
            bytes > settings.maxMessageBytes()
                ? "raise max-message-bytes in the config document, or remove the message"
                : "give the relay a heap of over three times that (-Xmx in JAVA_OPTS)");
  }

  /** Each look at the message spends one of a quorum queue's deliveries, so it takes a reason. */
  boolean mayHavePassed(Settings settings, int depth) {
    deepest = Math.max(deepest, depth);
    return depth < deepest
        || depth == 0
        || bytes <= Math.min(settings.maxMessageBytes(), Session.heapLimit());
  }
}
