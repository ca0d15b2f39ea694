package io.amqprelay.client.concurrent;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;

/** The date, the time that never steps, and waiting. Tests give a clock that they move by hand. */
public interface RelayClock extends InstantSource {
  RelayClock SYSTEM =
      new RelayClock() {
        @Override
        public Instant instant() {
          return Instant.now();
        }

        @Override
        public long nanos() {
          return System.nanoTime();
        }

        @Override
        public void sleep(Sleeper sleeper, Duration limit) {
          sleeper.sleep(limit);
        }
      };

  /** As {@link System#nanoTime}. */
  long nanos();

  /** Waits for the limit, or until the sleeper is woken. */
  void sleep(Sleeper sleeper, Duration limit);

  default Deadline in(Duration wait) {
    return new Deadline(this, nanos() + wait.toNanos());
  }
}
