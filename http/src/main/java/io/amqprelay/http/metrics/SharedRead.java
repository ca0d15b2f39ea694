package io.amqprelay.http.metrics;

import io.amqprelay.client.concurrent.DaemonThreads;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A read of CouchDB for a scrape, which a slow answer must not hold up. Thread-safe. */
final class SharedRead<T> {
  private final String thread;
  private final Supplier<T> read;
  private @Nullable CompletableFuture<T> latest;

  SharedRead(String thread, Supplier<T> read) {
    this.thread = thread;
    this.read = read;
  }

  /** The result, or {@code late} if it takes over a second. */
  T get(T late) {
    return ask().copy().completeOnTimeout(late, 1, TimeUnit.SECONDS).join();
  }

  /** Scrapes share a read that is under way. */
  private synchronized CompletableFuture<T> ask() {
    if (latest == null || latest.isDone()) {
      latest = CompletableFuture.supplyAsync(read, work -> DaemonThreads.start(thread, work));
    }
    return latest;
  }
}
