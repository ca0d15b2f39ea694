package io.amqprelay.gateways.tcp;

import io.amqprelay.client.concurrent.MemoryLimiter.Account;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntSupplier;

/**
 * Carries events from the gateway's thread to the server's. All that has gathered is queued for its
 * subscribers before anything is written, so a busy server writes many frames in one call, and an
 * idle one waits for nothing.
 */
final class FanOutQueue {
  private static final int OVERHEAD = 96;
  private static final int BACKED_UP_BYTES = TcpLimits.MIB;
  private static final int BATCH_BYTES = TcpLimits.MIB;
  private static final int BATCH_DELIVERIES = 200_000;

  private record Task(int heapBytes, IntSupplier delivery) {}

  private final TcpServer server;
  private final Queue<Task> queue = new ConcurrentLinkedQueue<>();
  private final Account memory;
  private final AtomicBoolean scheduled = new AtomicBoolean();

  FanOutQueue(TcpServer server, Account memory) {
    this.server = server;
    this.memory = memory;
  }

  /**
   * Queues an event of this size, unless too much waits already.
   *
   * @param delivery runs on the server's thread, and says to how many it delivered
   */
  boolean offer(int size, IntSupplier delivery) {
    if (!memory.tryAcquireAtLeastOne(size + OVERHEAD)) {
      return false;
    }
    add(new Task(size + OVERHEAD, delivery));
    return true;
  }

  boolean isBackedUp() {
    return memory.held() >= BACKED_UP_BYTES;
  }

  /** Completes when all that has arrived so far is delivered. */
  CompletableFuture<Void> delivered() {
    var reached = new CompletableFuture<Void>();
    IntSupplier marker =
        () -> {
          reached.complete(null);
          return 0;
        };
    add(new Task(0, marker));
    return reached;
  }

  private void add(Task task) {
    queue.add(task);
    schedule();
  }

  private void schedule() {
    if (scheduled.compareAndSet(false, true)) {
      server.execute(this::deliverBatch);
    }
  }

  private void deliverBatch() {
    int heapBytes = 0;
    int deliveries = 0;
    for (Task next;
        heapBytes < BATCH_BYTES
            && deliveries < BATCH_DELIVERIES
            && (next = queue.poll()) != null; ) {
      heapBytes += next.heapBytes;
      deliveries += next.delivery.getAsInt();
    }
    memory.release(heapBytes);
    server.flush();
    scheduled.set(false);
    if (!queue.isEmpty()) {
      schedule();
    }
  }
}
