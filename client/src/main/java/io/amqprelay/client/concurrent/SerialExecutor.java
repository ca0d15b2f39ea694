package io.amqprelay.client.concurrent;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/** Runs tasks in order on one thread, which ends when it is idle and so needs no closing. */
public final class SerialExecutor implements Executor {
  private record RunningTask(Thread thread, long startNanos) {}

  private final ThreadPoolExecutor pool;
  private volatile @Nullable RunningTask running;

  /** The thread joins the caller's thread group, and with it the group's handler of failures. */
  public SerialExecutor(String name) {
    ThreadGroup group = Thread.currentThread().getThreadGroup();
    ThreadFactory threads =
        work -> {
          Thread thread = new Thread(group, work, name);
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
          running = new RunningTask(Thread.currentThread(), System.nanoTime());
          try {
            task.run();
          } finally {
            running = null;
          }
        });
  }

  /** Interrupts a task that has run for longer than the limit, and says whether there is one. */
  public boolean interruptIfStuck(Duration limit) {
    RunningTask now = running;
    if (now == null || System.nanoTime() - now.startNanos() < limit.toNanos()) {
      return false;
    }
    now.thread().interrupt();
    return true;
  }

  /** Completes the future on this thread, so that its callbacks run here. */
  public <T> void complete(CompletableFuture<T> future, @Nullable T value) {
    execute(() -> future.complete(value));
  }

  public void fail(CompletableFuture<?> future, Throwable failure) {
    execute(() -> future.completeExceptionally(failure));
  }
}
