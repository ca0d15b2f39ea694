package io.amqprelay.client.connect;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Queue;
import java.util.function.LongSupplier;

/**
 * Says which bindings to declare again. The broker deletes a binding with its exchange and does not
 * tell the consumer, which would then be idle for ever. A round over all bindings starts every 5
 * seconds, or when the last round has ended if that is later. Not thread-safe.
 */
public final class RebindSchedule<T> {
  private static final long ROUND_NANOS = Duration.ofSeconds(5).toNanos();

  private final int batchSize;
  private final LongSupplier nanoClock;
  private final Queue<T> round = new ArrayDeque<>();
  private long roundStart;

  /** {@code batchSize} bounds what one call returns, so that the caller's other work goes on. */
  public RebindSchedule(int batchSize) {
    this(batchSize, System::nanoTime);
  }

  RebindSchedule(int batchSize, LongSupplier nanoClock) {
    this.batchSize = batchSize;
    this.nanoClock = nanoClock;
    roundStart = nanoClock.getAsLong();
  }

  /** The items of {@code current} that are to be bound again now. */
  public List<T> due(Collection<T> current) {
    if (round.isEmpty() && nanoClock.getAsLong() - roundStart >= ROUND_NANOS) {
      roundStart = nanoClock.getAsLong();
      round.addAll(current);
    }
    List<T> due = new ArrayList<>();
    while (!round.isEmpty() && due.size() < batchSize) {
      T next = round.remove();
      if (current.contains(next)) {
        due.add(next);
      }
    }
    return due;
  }
}
