package io.amqprelay.message.document;

import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.atomic.AtomicLong;

/** Microseconds since 1970, raised so that they strictly increase. Thread-safe. */
public final class SeqGenerator {
  private final InstantSource clock;
  private final AtomicLong last = new AtomicLong();

  public SeqGenerator(InstantSource clock) {
    this.clock = clock;
  }

  public long next() {
    long now = ChronoUnit.MICROS.between(Instant.EPOCH, clock.instant());
    return last.updateAndGet(previous -> Math.max(previous + 1, now));
  }
}
