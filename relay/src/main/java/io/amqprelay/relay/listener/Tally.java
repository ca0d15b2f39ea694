package io.amqprelay.relay.listener;

import static java.util.Objects.requireNonNull;

import io.amqprelay.relay.store.Outcome;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** What has become of a listener's messages since the relay started. Thread-safe. */
final class Tally {
  private final Map<Outcome, LongAdder> counts = new EnumMap<>(Outcome.class);

  Tally() {
    for (Outcome outcome : Outcome.values()) {
      counts.put(outcome, new LongAdder());
    }
  }

  void count(Outcome outcome) {
    requireNonNull(counts.get(outcome)).increment();
  }

  long of(Outcome outcome) {
    return requireNonNull(counts.get(outcome)).sum();
  }
}
