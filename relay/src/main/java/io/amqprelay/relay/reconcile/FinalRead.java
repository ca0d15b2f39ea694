package io.amqprelay.relay.reconcile;

import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.relay.session.BrokerSession;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Stores what waits in a queue that the broker will delete once its listener has left, and then
 * retires that listener. Publishers may go on meanwhile, so it does not wait for the queue to stay
 * empty. Not thread-safe.
 */
final class FinalRead {
  /** Lets the deliveries arrive that the broker had sent when the queue was seen empty. */
  private static final Duration IN_TRANSIT = Duration.ofSeconds(1);

  /** More than a consumer can have prefetched, which no count of ready messages includes. */
  private static final int PREFETCHED = 10_000;

  private final Listener listener;
  private long enoughHandled = -1;
  private @Nullable Deadline arrived;

  FinalRead(Listener listener) {
    this.listener = listener;
  }

  void step(BrokerSession session) {
    if (!listener.reader().isConsuming()) {
      // What the last consumer gave back is in the queue again.
      arrived = null;
      listener.consumer().consume(session);
      return;
    }
    String queue = listener.placement().queue();
    int ready = listener.inspect(session).getMessageCount();
    if (enoughHandled < 0) {
      enoughHandled = listener.handled() + ready + PREFETCHED;
    }
    if (arrived == null && (ready == 0 || listener.handled() >= enoughHandled)) {
      arrived = Deadline.in(IN_TRANSIT);
    } else if (arrived != null && arrived.passed()) {
      // On the consumers' connection, the answer comes after the deliveries that are held back.
      session.main().queues().inspect(queue);
      if (listener.reader().isConsuming()) {
        listener.retire();
      }
    }
  }
}
