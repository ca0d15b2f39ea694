package io.amqprelay.client.concurrent;

import java.time.Duration;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** Runs a relay's periodic work. Thread-safe. */
public final class Scheduler implements AutoCloseable {
  private final ScheduledThreadPoolExecutor executor;

  /** Tasks that may block for long need a thread each. */
  public Scheduler(String name, int threads) {
    executor =
        new ScheduledThreadPoolExecutor(
            threads,
            work -> DaemonThreads.create(name, work),
            new ThreadPoolExecutor.DiscardPolicy());
    executor.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
  }

  /**
   * Runs a task now, and again after each pause. A task that returns true has more to do, and gets
   * no pause.
   */
  public void repeat(Duration pause, BooleanSupplier task) {
    schedule(Duration.ZERO, pause, task);
  }

  private void schedule(Duration delay, Duration pause, BooleanSupplier task) {
    Runnable once =
        () -> {
          try {
            schedule(task.getAsBoolean() ? Duration.ZERO : pause, pause, task);
          } catch (RuntimeException | Error e) {
            // The executor would keep the failure in a future that nobody reads.
            Thread.currentThread()
                .getUncaughtExceptionHandler()
                .uncaughtException(Thread.currentThread(), e);
          }
        };
    var unused = executor.schedule(once, delay.toMillis(), TimeUnit.MILLISECONDS);
  }

  /** Starts no further task, and does not wait for a running one. */
  @Override
  public void close() {
    executor.shutdown();
  }
}
