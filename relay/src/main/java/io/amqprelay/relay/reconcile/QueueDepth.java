package io.amqprelay.relay.reconcile;

import com.rabbitmq.client.AMQP;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.relay.amqp.BrokerException;
import io.amqprelay.relay.amqp.QueueUnavailableException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The counts of a listener's queue for {@code status}, read in the background. Thread-safe. */
final class QueueDepth {
  /** How long {@code status} waits for new counts. */
  private static final Duration TIMEOUT = Duration.ofSeconds(1);

  /** How long the last counts stand in for new ones that are late. */
  private static final Duration VALID = Duration.ofSeconds(5);

  /** The queue's ready messages and its consumers, those of all relays. */
  record Counts(int ready, int consumers) {
    static final Counts NONE = new Counts(0, 0);

    Counts(AMQP.Queue.DeclareOk state) {
      this(state.getMessageCount(), state.getConsumerCount());
    }
  }

  private record Sample(Counts counts, Deadline expires) {}

  private CompletableFuture<?> reading = CompletableFuture.completedFuture(null);
  private CompletableFuture<?> readOrLate = reading;
  private volatile @Nullable Sample last;

  /** Starts to read the counts. The result completes when the read has ended or is late. */
  synchronized CompletableFuture<?> refresh(Supplier<Counts> fromBroker, Executor threads) {
    if (reading.isDone()) {
      reading = CompletableFuture.runAsync(() -> read(fromBroker), threads);
      readOrLate =
          reading
              .handle((done, failure) -> true)
              .completeOnTimeout(false, TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
    }
    return readOrLate;
  }

  private void read(Supplier<Counts> fromBroker) {
    try {
      last = new Sample(fromBroker.get(), Deadline.in(VALID));
    } catch (BrokerException | QueueUnavailableException e) {
      boolean missing = e instanceof BrokerException refused && refused.isMissing();
      last = missing ? new Sample(Counts.NONE, Deadline.in(VALID)) : null;
    }
  }

  void forget() {
    last = null;
  }

  /** Null while the counts are not known. */
  @Nullable Counts counts() {
    Sample sample = last;
    return sample == null || sample.expires().passed() ? null : sample.counts();
  }
}
