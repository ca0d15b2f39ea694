package io.amqprelay.client.concurrent;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A read that runs on another thread until its result is needed. */
public final class ReadAhead<T> {
  private static final Executor THREADS = DaemonThreads.pool("read ahead");

  private final CompletableFuture<T> result;

  public ReadAhead(Supplier<T> read) {
    result = CompletableFuture.supplyAsync(read, THREADS);
  }

  /** Waits for the result, or throws what the read threw. */
  public T get() {
    try {
      return result.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }

  /** Gives up the result, which goes to {@code release} when the read ends. */
  public void discard(Consumer<T> release) {
    var unused = result.thenAccept(release);
  }
}
