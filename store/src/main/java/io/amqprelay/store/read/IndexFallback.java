package io.amqprelay.store.read;

import io.amqprelay.client.concurrent.Sleeper;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.store.index.IndexMismatchException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Runs a read again, and at last without the index, if the index proves wrong or goes away. */
final class IndexFallback {
  /** A cluster's copy gets the newest block a moment after the others. */
  private static final Duration COPY_LAG = Duration.ofMillis(200);

  private static final int TRIES = 3;

  /** A read from its start. {@code distrust} is why it must not use the index, or null. */
  interface Attempt<T> {
    T run(@Nullable String distrust);
  }

  private IndexFallback() {}

  static <T> T read(Attempt<T> attempt) {
    for (int tries = 1; ; tries++) {
      try {
        return attempt.run(null);
      } catch (IndexMismatchException e) {
        if (tries == TRIES) {
          return attempt.run(e.getMessage() + "; try again");
        }
        new Sleeper().sleep(COPY_LAG);
      } catch (CouchException e) {
        // An index that is deleted under a query gives either. If the fault is the message
        // database's, the next attempt meets it too.
        if (!e.isMissing() && e.status() != 500) {
          throw e;
        }
        // Not after a single failure: without the index, a read may start to build a lazy view.
        if (tries > 1) {
          return attempt.run(e.getMessage() + "; try again");
        }
      }
    }
  }
}
