package io.amqprelay.client.concurrent;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.time.Duration;
import java.util.concurrent.Semaphore;

/** A sleep that another thread can cut short. A wake while nobody sleeps ends the next sleep. */
public final class Sleeper {
  private final Semaphore wakeUps = new Semaphore(0);

  public void wake() {
    wakeUps.release();
  }

  public void sleep(Duration limit) {
    try {
      if (wakeUps.tryAcquire(limit.toMillis(), MILLISECONDS)) {
        wakeUps.drainPermits();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("interrupted", e);
    }
  }
}
