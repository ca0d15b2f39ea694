package io.amqprelay.store.append;

import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.RelayClock;
import java.time.Duration;

/**
 * Tells from the size of this relay's writes whether a backlog is draining. Indexing would slow
 * that by more than half, and so waits. Thread-safe.
 */
public final class BacklogSign {
  /** Batches grow only while CouchDB is the limit. */
  private static final int BACKLOG_BATCH = 100;

  private static final Duration QUIET = Duration.ofSeconds(1);

  private final RelayClock clock;
  private volatile Deadline over;

  public BacklogSign(RelayClock clock) {
    this.clock = clock;
    over = clock.in(Duration.ZERO);
  }

  public void wrote(int documents) {
    if (documents >= BACKLOG_BATCH) {
      over = clock.in(QUIET);
    }
  }

  public boolean isDraining() {
    return !over.passed();
  }
}
