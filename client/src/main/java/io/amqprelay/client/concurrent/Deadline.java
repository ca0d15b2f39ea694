package io.amqprelay.client.concurrent;

import java.time.Duration;
import java.util.function.BooleanSupplier;

/** A moment on the clock that never steps. */
public record Deadline(RelayClock clock, long nanos) {
  /** On the system's clock. */
  public static Deadline in(Duration wait) {
    return RelayClock.SYSTEM.in(wait);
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
      clock.sleep(pause, Duration.ofMillis(5));
    }
    return true;
  }

  public long millisLeft() {
    return Math.max(0, (nanos - clock.nanos()) / 1_000_000);
  }
}
