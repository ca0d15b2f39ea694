package io.amqprelay.relay.write;

import io.amqprelay.client.concurrent.Backoff;
import io.amqprelay.client.concurrent.Sleeper;
import io.amqprelay.client.connect.ErrorState;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Puts the bodies that {@code drop} cannot redact into the broker. A delivery is acked only once
 * the rejected database has its document and, after that, the broker its body: in the other order,
 * a crash would leave a body that nothing names. Thread-safe.
 */
final class UnredactedBodyWriter {
  /** Returns once the broker has confirmed the body, and throws otherwise. */
  interface Publisher {
    void publish(String rejectedId, byte[] body);
  }

  private final Publisher publisher;
  private final Executor executor;
  private final ErrorState error = new ErrorState("the queue for bodies that cannot be redacted");

  /** The executor must run one task at a time. */
  UnredactedBodyWriter(Publisher publisher, Executor executor) {
    this.publisher = publisher;
    this.executor = executor;
  }

  /** Why the last body could not be published; null if it was. */
  @Nullable String problem() {
    return error.cause();
  }

  /** The handle for the rejected document's write, which publishes the body before it completes. */
  AckHandle thenPublish(String rejectedId, byte[] body, HeldDelivery delivery) {
    return new AckHandle() {
      @Override
      public boolean canBeAcked() {
        return delivery.handle().canBeAcked();
      }

      @Override
      public void complete(DeliveryOutcome outcome) {
        executor.execute(() -> publishAndAck(rejectedId, body, delivery));
      }

      @Override
      public void giveBack() {
        delivery.giveBack();
      }

      @Override
      public void sendAcks() {
        // Sent once the body is published.
      }

      @Override
      public void mayWaitLong() {
        delivery.handle().mayWaitLong();
      }
    };
  }

  private void publishAndAck(String rejectedId, byte[] body, HeldDelivery delivery) {
    Backoff backoff = new Backoff();
    do {
      try {
        publisher.publish(rejectedId, body);
        error.clear();
        delivery.complete(DeliveryOutcome.REJECTED);
        delivery.handle().sendAcks();
        return;
      } catch (RuntimeException e) {
        error.report(e);
        new Sleeper().sleep(backoff.next());
      }
    } while (delivery.handle().canBeAcked());
    delivery.giveBack();
  }
}
