package io.amqprelay.gateways.host;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.amqprelay.relay.concurrent.Deadline;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/** Runs tasks in order on one thread, which ends when it is idle and so needs no closing. */
final class Lane implements Executor {
  private record Busy(Thread thread, Deadline overdue) {}

  private final ThreadPoolExecutor pool;
  private volatile @Nullable Busy busy;

  Lane(String name) {
    ThreadGroup creators = Thread.currentThread().getThreadGroup();
    ThreadFactory threads =
        work -> {
          Thread thread = new Thread(creators, work, name);
          thread.setDaemon(true);
          return thread;
        };
    pool = new ThreadPoolExecutor(1, 1, 30, SECONDS, new LinkedBlockingQueue<>(), threads);
    pool.allowCoreThreadTimeOut(true);
  }

  @Override
  public void execute(Runnable task) {
    pool.execute(
        () -> {
          busy = new Busy(Thread.currentThread(), Deadline.in(Patience.LIMIT));
          try {
            task.run();
          } finally {
            busy = null;
          }
        });
  }

  /** Interrupts a task that has outlasted {@link Patience#LIMIT}, and says whether there is one. */
  boolean interruptIfStuck() {
    Busy now = busy;
    if (now == null || !now.overdue().passed()) {
      return false;
    }
    now.thread().interrupt();
    return true;
  }

  <T> void complete(CompletableFuture<T> future, @Nullable T value) {
    execute(() -> future.complete(value));
  }

  void fail(CompletableFuture<?> future, Throwable failure) {
    execute(() -> future.completeExceptionally(failure));
  }
}
