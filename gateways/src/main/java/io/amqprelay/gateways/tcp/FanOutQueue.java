package io.amqprelay.gateways.tcp;

import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntSupplier;

/**
 * Carries events from the gateway's thread to the server's. All that has gathered is queued for its
 * subscribers before anything is written, so a busy server writes many frames in one call, and an
 * idle one waits for nothing.
 */
final class FanOutQueue {
  private static final int OVERHEAD = 96;
  private static final int CROWDED_BYTES = TcpLimits.MIB;
  private static final int MOST_BYTES = 32 * TcpLimits.MIB;
  private static final int ROUND_BYTES = TcpLimits.MIB;
  private static final int ROUND_DELIVERIES = 200_000;

  private record Arrival(int weight, IntSupplier delivery) {}

  private final TcpServer server;
  private final Queue<Arrival> queue = new ConcurrentLinkedQueue<>();
  private final AtomicLong bytes = new AtomicLong();
  private final AtomicBoolean scheduled = new AtomicBoolean();

  FanOutQueue(TcpServer server) {
    this.server = server;
  }

  /**
   * Queues an event of this size, unless too much waits already.
   *
   * @param delivery runs on the server's thread, and says to how many it delivered
   */
  boolean offer(int size, IntSupplier delivery) {
    if (bytes.get() >= MOST_BYTES) {
      return false;
    }
    add(new Arrival(size + OVERHEAD, delivery));
    return true;
  }

  boolean isCrowded() {
    return bytes.get() >= CROWDED_BYTES;
  }

  /** Completes when all that has arrived so far is delivered. */
  CompletableFuture<Void> delivered() {
    var reached = new CompletableFuture<Void>();
    add(
        new Arrival(
            0,
            () -> {
              reached.complete(null);
              return 0;
            }));
    return reached;
  }

  private void add(Arrival arrival) {
    bytes.addAndGet(arrival.weight);
    queue.add(arrival);
    schedule();
  }

  private void schedule() {
    if (scheduled.compareAndSet(false, true)) {
      server.execute(this::round);
    }
  }

  private void round() {
    int weight = 0;
    int deliveries = 0;
    for (Arrival next;
        weight < ROUND_BYTES && deliveries < ROUND_DELIVERIES && (next = queue.poll()) != null; ) {
      weight += next.weight;
      deliveries += next.delivery.getAsInt();
    }
    bytes.addAndGet(-weight);
    server.flush();
    scheduled.set(false);
    if (!queue.isEmpty()) {
      schedule();
    }
  }
}
