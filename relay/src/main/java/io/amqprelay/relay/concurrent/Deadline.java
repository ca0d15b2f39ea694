package io.amqprelay.relay.concurrent;

import java.time.Duration;
import java.util.function.BooleanSupplier;

/** A moment on the clock that never steps. */
public record Deadline(long nanos) {
  public static Deadline in(Duration wait) {
    return new Deadline(System.nanoTime() + wait.toNanos());
  }

  public static Deadline now() {
    return in(Duration.ZERO);
  }

  public boolean passed() {
    return millisLeft() == 0;
  }

  /** Waits for a condition that nothing signals, and returns whether it came in time. */
  public boolean await(BooleanSupplier condition) {
    Sleeper pause = new Sleeper();
    while (!condition.getAsBoolean()) {
      if (passed()) {
        return false;
      }
      pause.sleep(Duration.ofMillis(5));
    }
    return true;
  }

  public long millisLeft() {
    return Math.max(0, (nanos - System.nanoTime()) / 1_000_000);
  }
}
