package io.amqprelay.relay.consume;

import static java.util.Objects.requireNonNull;

import io.amqprelay.relay.write.DeliveryOutcome;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** What has become of a listener's messages since the relay started. Thread-safe. */
public final class OutcomeCounts {
  private final Map<DeliveryOutcome, LongAdder> counts = new EnumMap<>(DeliveryOutcome.class);

  public OutcomeCounts() {
    for (DeliveryOutcome outcome : DeliveryOutcome.values()) {
      counts.put(outcome, new LongAdder());
    }
  }

  void count(DeliveryOutcome outcome) {
    requireNonNull(counts.get(outcome)).increment();
  }

  public long of(DeliveryOutcome outcome) {
    return requireNonNull(counts.get(outcome)).sum();
  }
}
