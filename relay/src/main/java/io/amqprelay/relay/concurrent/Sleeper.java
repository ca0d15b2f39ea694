package io.amqprelay.relay.concurrent;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.time.Duration;
import java.util.concurrent.Semaphore;

/** A sleep that another thread can cut short. A ring while nobody sleeps ends the next sleep. */
public final class Sleeper {
  private final Semaphore rings = new Semaphore(0);

  public void ring() {
    rings.release();
  }

  public void sleep(Duration limit) {
    try {
      if (rings.tryAcquire(limit.toMillis(), MILLISECONDS)) {
        rings.drainPermits();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("interrupted", e);
    }
  }
}
