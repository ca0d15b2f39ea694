package io.amqprelay.bench;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.bench.Workload.Queued;
import java.util.HashMap;
import java.util.Map;

/** The relay drains a backlog, timed from {@code add} until CouchDB holds the last message. */
final class DrainMeasurement {
  static final String HEAP_EARLY = "live heap early";
  static final String HEAP_LATE = "live heap late";

  /** Runs while the relay drains, and may add figures. */
  private interface Watch {
    void during(Map<String, Double> figures) throws InterruptedException;
  }

  private DrainMeasurement() {}

  static Measurement of(Workload backlog) {
    return (relay, scale) -> {
      try (BenchDatabase emptiedAfter = relay.messages()) {
        return run(relay, backlog.at(scale));
      }
    };
  }

  /** With this {@code command} in each listener's spec. It must let every message through. */
  static Measurement shaped(Workload backlog, JsonNode command) {
    return (relay, scale) -> {
      try (BenchDatabase emptiedAfter = relay.messages()) {
        return run(relay, backlog.at(scale), command, figures -> {});
      }
    };
  }

  /** Also measures the heap twice. That pauses the relay, so it suits only a long drain. */
  static Measurement watchingHeap(Workload backlog) {
    return (relay, scale) -> {
      int count = backlog.at(scale).count();
      try (BenchDatabase database = relay.messages()) {
        return run(
            relay,
            backlog.at(scale),
            null,
            figures -> {
              database.awaitSize(count / 10);
              figures.put(HEAP_EARLY, Memory.liveHeap(relay.pid()));
              database.awaitSize(count - count / 10);
              figures.put(HEAP_LATE, Memory.liveHeap(relay.pid()));
            });
      }
    };
  }

  /** Drains into the database as it is, and leaves the documents there. */
  static Map<String, Double> run(BenchRelay relay, Workload backlog) throws InterruptedException {
    return run(relay, backlog, null, figures -> {});
  }

  private static Map<String, Double> run(
      BenchRelay relay, Workload backlog, JsonNode command, Watch watch)
      throws InterruptedException {
    Map<String, Double> figures = new HashMap<>();
    long wanted = relay.messages().size() + backlog.count();
    try (Queued queued = backlog.publish(relay.site())) {
      relay.awaitIndexed(relay.messages().name());
      Stopwatch draining = Stopwatch.start();
      relay.add(queued, command);
      watch.during(figures);
      relay.messages().awaitSize(wanted);
      figures.put(Trial.RATE, backlog.count() / draining.seconds());
      figures.put(Memory.RESIDENT, Memory.resident(relay.pid()));
      relay.remove(queued);
    }
    if (relay.messages().size() != wanted) {
      throw new IllegalStateException("the relay stored a message twice");
    }
    return figures;
  }
}
