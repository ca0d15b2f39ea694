package io.amqprelay.relay.remote;

import java.time.Duration;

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

  public long millisLeft() {
    return Math.max(0, (nanos - System.nanoTime()) / 1_000_000);
  }
}
