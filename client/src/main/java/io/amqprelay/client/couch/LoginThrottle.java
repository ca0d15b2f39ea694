package io.amqprelay.client.couch;

import io.amqprelay.client.concurrent.Deadline;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Holds requests back after a bad login. From 3.4, CouchDB locks an account after five bad logins
 * in five minutes; these waits allow four. Thread-safe.
 */
final class LoginThrottle {
  private static final int[] WAIT_SECONDS = {10, 20, 60, 220, 90};

  private @Nullable CouchException refusal;
  private Deadline nextAttempt = Deadline.now();
  private int waits;

  /** Throws the last refusal, unless it is time to try again. */
  synchronized void checkAllowed() {
    if (refusal != null) {
      if (!nextAttempt.passed()) {
        throw refusal;
      }
      delayNextAttempt();
    }
  }

  synchronized void refused(CouchException badLogin) {
    if (refusal == null) {
      delayNextAttempt();
    }
    refusal = badLogin;
  }

  synchronized void accepted() {
    refusal = null;
    waits = 0;
  }

  private void delayNextAttempt() {
    nextAttempt = Deadline.in(Duration.ofSeconds(WAIT_SECONDS[waits]));
    waits = Math.min(waits + 1, WAIT_SECONDS.length - 1);
  }
}
