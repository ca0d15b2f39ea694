package io.amqprelay.gateways.host;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/** A gateway's counters, which go on from one run to the next. Thread-safe. */
final class Counts {
  static final String PUBLISHED = "published";
  static final String DELIVERED = "delivered";
  static final String DROPPED = "dropped";
  static final String RETRIED = "retried";
  static final String REJECTED = "rejected";

  private final Map<String, LongAdder> counters = new ConcurrentHashMap<>();

  Counts() {
    List.of(PUBLISHED, DELIVERED, DROPPED, RETRIED, REJECTED).forEach(name -> add(name, 0));
  }

  void add(String name, long amount) {
    counters.computeIfAbsent(name, first -> new LongAdder()).add(amount);
  }

  Map<String, Long> all() {
    Map<String, Long> all = new TreeMap<>();
    counters.forEach((name, counter) -> all.put(name, counter.sum()));
    return all;
  }
}
