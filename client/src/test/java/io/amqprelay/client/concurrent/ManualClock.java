package io.amqprelay.client.concurrent;

import java.time.Duration;
import java.time.Instant;

/** A clock that moves only when a test moves it, or when somebody sleeps on it. */
public class ManualClock implements RelayClock {
  private volatile Instant date;
  private volatile long nanos;

  public ManualClock(Instant start) {
    date = start;
  }

  public synchronized void advance(Duration time) {
    date = date.plus(time);
    nanos += time.toNanos();
  }

  /** Changes the date alone, as an operator or NTP may. */
  public synchronized void step(Duration time) {
    date = date.plus(time);
  }

  @Override
  public Instant instant() {
    return date;
  }

  @Override
  public long nanos() {
    return nanos;
  }

  @Override
  public void sleep(Sleeper sleeper, Duration limit) {
    advance(limit);
  }
}
