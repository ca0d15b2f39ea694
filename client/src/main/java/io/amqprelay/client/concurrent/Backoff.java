package io.amqprelay.client.concurrent;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** Waits that double up to a limit, with jitter. Not thread-safe. */
public final class Backoff {
  private final long first;
  private final long longest;
  private long next;

  /** Short enough that work goes on within seconds of a server's return. */
  public Backoff() {
    this(Duration.ofMillis(100), Duration.ofSeconds(3));
  }

  public Backoff(Duration first, Duration longest) {
    this.first = first.toMillis();
    this.longest = longest.toMillis();
    this.next = this.first;
  }

  public Duration next() {
    long wait = ThreadLocalRandom.current().nextLong(next / 2, next + 1);
    next = Math.min(next * 2, longest);
    return Duration.ofMillis(wait);
  }

  public void reset() {
    next = first;
  }
}
