package io.amqprelay.commands.rpc;

import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.SerialExecutor;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Runs commands in order, except that those which only read go ahead of a change that is slow. One
 * thread hands it the commands.
 */
final class CommandOrder {
  private static final Duration SLOW = Duration.ofSeconds(3);

  private static final int WAITING_BYTES = 4 << 20;
  private static final int OVERHEAD_BYTES = 4 << 10;

  private final Semaphore room = new Semaphore(WAITING_BYTES);
  private final SerialExecutor changes = new SerialExecutor("changes");
  private final AtomicInteger unfinished = new AtomicInteger();
  private volatile Deadline becomesSlow = Deadline.now();

  /** Returns at once, unless the changes that wait have used up their memory. */
  void change(int bodyBytes, Runnable command) {
    int bytes = bodyBytes + OVERHEAD_BYTES;
    room.acquireUninterruptibly(bytes);
    if (unfinished.getAndIncrement() == 0) {
      becomesSlow = Deadline.in(SLOW);
    }
    changes.execute(
        () -> {
          try {
            command.run();
          } finally {
            becomesSlow = Deadline.in(SLOW);
            unfinished.decrementAndGet();
            room.release(bytes);
          }
        });
  }

  /** Runs on this thread, so no later command overtakes it. */
  void read(Runnable command) {
    awaitChanges();
    command.run();
  }

  /** Waits until the changes so far are done, or one of them is slow. */
  void awaitChanges() {
    while (unfinished.get() > 0 && !becomesSlow.passed()) {
      becomesSlow.await(() -> unfinished.get() == 0);
    }
  }
}
