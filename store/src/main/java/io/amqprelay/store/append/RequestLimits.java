package io.amqprelay.store.append;

import java.time.Duration;
import java.util.Collections;
import java.util.List;

/**
 * How large a bulk write may be and how long it may take, learned from the answers of one database.
 * Thread-safe.
 */
final class RequestLimits {
  static final long MAX_BYTES = 8 << 20;
  static final Duration MIN_TIMEOUT = Duration.ofSeconds(10);
  static final Duration MAX_TIMEOUT = Duration.ofMinutes(2);

  /** A lowered limit doubles after so many writes, since its cause may have passed. */
  static final int WRITES_UNTIL_RAISE = 500;

  private long maxBytes = MAX_BYTES;
  private int writesSinceLowered;
  private Duration timeout = MIN_TIMEOUT;

  synchronized long maxBytes() {
    return maxBytes;
  }

  synchronized Duration timeout() {
    return timeout;
  }

  /** The server refused a request of several documents for its size. */
  synchronized void tooLarge(long bytes) {
    maxBytes = Math.min(maxBytes, bytes / 2);
    writesSinceLowered = 0;
  }

  /** A short timeout leaves a dead connection soon, and a growing one lets a slow server answer. */
  synchronized void timedOut(Duration after) {
    Duration longer = after.multipliedBy(3).dividedBy(2);
    timeout = Collections.min(List.of(longer, MAX_TIMEOUT));
  }

  synchronized void answered(Duration after) {
    if (after.compareTo(MIN_TIMEOUT.dividedBy(2)) < 0) {
      timeout = MIN_TIMEOUT;
    }
    if (++writesSinceLowered % WRITES_UNTIL_RAISE == 0) {
      maxBytes = Math.min(2 * maxBytes, MAX_BYTES);
    }
  }
}
