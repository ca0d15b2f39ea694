package io.amqprelay.relay.write;

import io.amqprelay.client.concurrent.Backoff;
import io.amqprelay.client.concurrent.Sleeper;
import io.amqprelay.client.connect.ErrorState;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.message.document.ReceivedMessage;
import io.amqprelay.store.Appender;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** The pending writes to one database, and the threads that send them. Thread-safe. */
final class DatabaseWriter {
  private static final int MAX_THREADS = 3;

  /** Longer than other retries, since repeated bad logins lock an account. */
  private static final Duration RETRY_AFTER_DENIAL = Duration.ofSeconds(10);

  enum State {
    /** One thread creates the database and makes a first write. */
    STARTING,
    /** The last write succeeded. Up to three threads each write whatever is pending. */
    READY,
    /** The last write failed. One thread tries again, with backoff, until one succeeds. */
    RECOVERING,
    /** The relay is stopping, and no further write starts. */
    STOPPED
  }

  private final Appender destination;
  private final PendingWrites pending = new PendingWrites();
  private final BatchWriter batches;
  private final Executor executor;
  private final RelayObserver observer;
  private final Runnable onReady;
  private final ErrorState error;
  private final Sleeper retryPause = new Sleeper();
  private volatile State state = State.STARTING;
  private int threads;

  /** See {@link BatchWriter#BatchWriter} for {@code refusals}. */
  DatabaseWriter(
      Appender destination,
      BatchWriter.@Nullable RefusalHandler refusals,
      Executor executor,
      RelayObserver observer,
      Runnable onReady) {
    this.destination = destination;
    this.batches = new BatchWriter(destination, pending, refusals);
    this.executor = executor;
    this.observer = observer;
    this.onReady = onReady;
    error = new ErrorState("database " + destination.name());
  }

  DatabaseWriter start() {
    startThread(this::recover);
    return this;
  }

  State state() {
    return state;
  }

  /** Why the last write failed; null if it succeeded. */
  @Nullable String problem() {
    return error.cause();
  }

  void add(ReceivedMessage received, NewDocument document, HeldDelivery delivery) {
    pending.add(received, document, delivery);
    startWritingIfNeeded();
  }

  /** Ends the pause between two retries. */
  void retryNow() {
    if (state != State.READY) {
      retryPause.wake();
    }
  }

  synchronized void stop() {
    state = State.STOPPED;
    retryPause.wake();
  }

  synchronized boolean isIdle() {
    return threads == 0;
  }

  private synchronized void startWritingIfNeeded() {
    if (state == State.READY && threads < MAX_THREADS && pending.hasQueued()) {
      startThread(this::writeNextBatch);
    }
  }

  private synchronized void startThread(Runnable work) {
    threads++;
    executor.execute(
        () -> {
          try {
            work.run();
          } finally {
            threadEnded();
          }
        });
  }

  private synchronized void threadEnded() {
    threads--;
    startWritingIfNeeded();
  }

  private void writeNextBatch() {
    List<PendingWrite> batch = pending.takeBatch(destination.maxBatchBytes());
    try {
      if (!batch.isEmpty()) {
        startWritingIfNeeded();
        batches.write(batch);
      }
    } catch (RuntimeException e) {
      if (failed(batch, e)) {
        retryPause.sleep(retryDelay(new Backoff()));
        recover();
      }
    }
  }

  private void recover() {
    Backoff backoff = new Backoff();
    while (state != State.STOPPED) {
      List<PendingWrite> batch = pending.takeBatch(destination.maxBatchBytes());
      try {
        destination.prepare();
        if (batch.isEmpty()) {
          destination.probe();
        } else {
          batches.write(batch);
        }
        recovered();
        return;
      } catch (RuntimeException e) {
        failed(batch, e);
        retryPause.sleep(retryDelay(backoff));
      }
    }
  }

  private Duration retryDelay(Backoff backoff) {
    return destination.deniesAccess() ? RETRY_AFTER_DENIAL : backoff.next();
  }

  /** Returns whether this failure ended {@link State#READY}, so that its thread has to recover. */
  private synchronized boolean failed(List<PendingWrite> batch, RuntimeException failure) {
    pending.putBack(batch);
    if (state == State.STOPPED) {
      return false;
    }
    error.report(failure);
    observer.retried();
    boolean wasReady = state == State.READY;
    state = State.RECOVERING;
    return wasReady;
  }

  private void recovered() {
    synchronized (this) {
      if (state != State.STOPPED) {
        state = State.READY;
        error.clear();
      }
    }
    onReady.run();
  }
}
