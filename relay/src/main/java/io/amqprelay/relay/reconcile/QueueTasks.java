package io.amqprelay.relay.reconcile;

import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.config.Placement;
import io.amqprelay.config.QueueSpec;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.TimeUnit;

/**
 * Runs at most one task at a time for each queue, and those of different queues side by side. So a
 * slow queue delays no other, and no queue is unbound or deleted while it is being declared.
 * Thread-safe.
 */
final class QueueTasks {
  /** How many tasks run at once, which bounds the channels that they use too. */
  private static final int THREADS = 32;

  private static final int MOST_THREADS = 512;

  /**
   * This kind of pool adds a thread when all of its threads wait for a future, as they do in {@code
   * QueueInspector} for queues whose node is down. So those keep no healthy queue waiting.
   */
  private final Executor pool =
      new ForkJoinPool(
          THREADS,
          QueueTasks::newThread,
          null,
          /* asyncMode= */ true,
          /* corePoolSize= */ 0,
          MOST_THREADS,
          /* minimumRunnable= */ 1,
          full -> true,
          /* keepAliveTime= */ 1,
          TimeUnit.MINUTES);

  private final Set<String> busy = ConcurrentHashMap.newKeySet();

  private static ForkJoinWorkerThread newThread(ForkJoinPool pool) {
    ForkJoinWorkerThread thread = ForkJoinPool.defaultForkJoinWorkerThreadFactory.newThread(pool);
    thread.setName("listeners");
    return thread;
  }

  /** The queue's name. One that the broker has not named yet goes by its listener's id. */
  static String key(Placement placement) {
    return placement.queue().isEmpty()
        ? QueueSpec.INTERNAL_PREFIX + placement.id()
        : placement.queue();
  }

  /** Starts the task in the background, or drops it if the queue is busy. */
  void offer(String key, Runnable task) {
    if (busy.add(key)) {
      pool.execute(() -> runAndRelease(key, task));
    }
  }

  /** Runs the task on this thread. Returns false if the queue stayed busy until the deadline. */
  boolean run(String key, Deadline deadline, Runnable task) {
    boolean acquired = deadline.await(() -> busy.add(key));
    if (acquired) {
      runAndRelease(key, task);
    }
    return acquired;
  }

  private void runAndRelease(String key, Runnable task) {
    try {
      task.run();
    } finally {
      busy.remove(key);
    }
  }

  boolean isBusy(String key) {
    return busy.contains(key);
  }

  /** Waits until all tasks have ended, or none has for this long. */
  void awaitAll(Duration stalled) {
    boolean progress = true;
    while (progress && !busy.isEmpty()) {
      int before = busy.size();
      progress = Deadline.in(stalled).await(() -> busy.isEmpty() || busy.size() < before);
    }
  }
}
