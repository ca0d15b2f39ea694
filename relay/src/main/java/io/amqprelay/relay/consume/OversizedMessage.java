package io.amqprelay.relay.consume;

import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.relay.session.BrokerSession;
import java.time.Duration;

/** A message at the head of a queue that is too large to take. Not thread-safe. */
public final class OversizedMessage {
  private final long bytes;
  private final Deadline requeued = Deadline.in(Duration.ofSeconds(2));
  private final Deadline givenBackByOthers = Deadline.in(Duration.ofSeconds(30));
  private int deepest;

  public OversizedMessage(long bytes) {
    this.bytes = bytes;
  }

  public String explain(RelaySettings settings) {
    return "a message of %d bytes stays in the queue, and those behind it; %s"
        .formatted(
            bytes,
            bytes > settings.maxMessageBytes()
                ? "raise max-message-bytes in the config document, or remove the message"
                : "give the relay a heap of over three times that (-Xmx in JAVA_OPTS)");
  }

  public boolean isAllowed(RelaySettings settings) {
    return bytes <= BrokerSession.largestBody(settings);
  }

  /**
   * Whether to consume again. Each attempt spends one of a quorum queue's deliveries, so it needs a
   * higher limit, or a shorter queue as a sign that the message was removed. The queue is also
   * shorter while the message is being requeued or another relay holds it, hence the delays.
   */
  public boolean mayHavePassed(RelaySettings settings, int depth, int consumers) {
    deepest = Math.max(deepest, depth);
    boolean shorter = depth < deepest || depth == 0;
    return isAllowed(settings)
        || (shorter && (consumers == 0 ? requeued : givenBackByOthers).passed());
  }
}
