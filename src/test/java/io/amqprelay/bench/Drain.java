package io.amqprelay.bench;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.bench.Backlog.Queued;
import java.util.HashMap;
import java.util.Map;

/** The relay drains a backlog, timed from {@code add} until CouchDB holds the last message. */
final class Drain {
  static final String HEAP_EARLY = "live heap early";
  static final String HEAP_LATE = "live heap late";

  /** Runs while the relay drains, and may add figures. */
  private interface Watch {
    void during(Map<String, Double> figures) throws InterruptedException;
  }

  private Drain() {}

  static Measurement of(Backlog backlog) {
    return (lab, scale) -> {
      try (Database emptiedAfter = lab.messages()) {
        return run(lab, backlog.at(scale));
      }
    };
  }

  /** With this {@code command} in each listener's spec. It must let every message through. */
  static Measurement shaped(Backlog backlog, JsonNode command) {
    return (lab, scale) -> {
      try (Database emptiedAfter = lab.messages()) {
        return run(lab, backlog.at(scale), command, figures -> {});
      }
    };
  }

  static Measurement thenQuery(Backlog backlog) {
    return (lab, scale) -> {
      try (Database database = lab.messages();
          Queued queued = backlog.at(scale).publish(lab.site())) {
        lab.add(queued);
        database.awaitSize(backlog.at(scale).count());
        double wait = database.queryFeed();
        lab.remove(queued);
        return Map.of(Database.FIRST_QUERY, wait);
      }
    };
  }

  /** Also weighs the heap twice. That pauses the relay, so it suits only a long drain. */
  static Measurement watchingHeap(Backlog backlog) {
    return (lab, scale) -> {
      int count = backlog.at(scale).count();
      try (Database database = lab.messages()) {
        return run(
            lab,
            backlog.at(scale),
            null,
            figures -> {
              database.awaitSize(count / 10);
              figures.put(HEAP_EARLY, Memory.liveHeap(lab.relayPid()));
              database.awaitSize(count - count / 10);
              figures.put(HEAP_LATE, Memory.liveHeap(lab.relayPid()));
            });
      }
    };
  }

  /** Drains into the database as it is, and leaves the documents there. */
  static Map<String, Double> run(Lab lab, Backlog backlog) throws InterruptedException {
    return run(lab, backlog, null, figures -> {});
  }

  private static Map<String, Double> run(Lab lab, Backlog backlog, JsonNode command, Watch watch)
      throws InterruptedException {
    Map<String, Double> figures = new HashMap<>();
    long wanted = lab.messages().size() + backlog.count();
    try (Queued queued = backlog.publish(lab.site())) {
      Stopwatch draining = Stopwatch.start();
      lab.add(queued, command);
      watch.during(figures);
      lab.messages().awaitSize(wanted);
      figures.put(Trial.RATE, backlog.count() / draining.seconds());
      figures.put(Memory.RESIDENT, Memory.resident(lab.relayPid()));
      lab.remove(queued);
    }
    if (lab.messages().size() != wanted) {
      throw new IllegalStateException("the relay stored a message twice");
    }
    return figures;
  }
}
