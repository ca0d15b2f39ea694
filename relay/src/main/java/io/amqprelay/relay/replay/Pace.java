package io.amqprelay.relay.replay;

import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.Sleeper;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Keeps a run to a number of messages a second. One thread waits; any may stop it. */
final class Pace {
  /** A sleep may take this much too long, and the following messages make up for it. */
  private static final long CATCH_UP_NANOS = 20_000_000;

  private final double rate;
  private final Sleeper sleeper = new Sleeper();
  private volatile boolean stopped;
  private volatile @Nullable Deadline end;
  private boolean hasSent;
  private long nextDueNanos = System.nanoTime();

  Pace(double rate) {
    this.rate = rate;
  }

  /** Waits until so many messages may be sent, and returns false if the run is stopped. */
  boolean awaitTurn(int messages) {
    while (!stopped && nextDueNanos - System.nanoTime() > 0) {
      sleeper.sleep(Duration.ofNanos(nextDueNanos - System.nanoTime()).plusMillis(1));
    }
    long lateNanos = System.nanoTime() - nextDueNanos;
    nextDueNanos += Math.max(0, lateNanos - CATCH_UP_NANOS) + (long) (1e9 * messages / rate);
    Deadline last = end;
    boolean goesOn = !stopped && !(hasSent && last != null && last.passed());
    hasSent = true;
    return goesOn;
  }

  /**
   * Has the run stop after a time. It ends late by one wait, so that a run that goes on from it
   * keeps the rate.
   */
  void stopAfter(Duration time) {
    end = Deadline.in(time);
  }

  void stop() {
    stopped = true;
    sleeper.wake();
  }
}
