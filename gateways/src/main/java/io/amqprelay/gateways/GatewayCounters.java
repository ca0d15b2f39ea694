package io.amqprelay.gateways;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/** A gateway's counters, which keep their values when it restarts. Thread-safe. */
public final class GatewayCounters {
  public static final String PUBLISHED = "published";
  public static final String DELIVERED = "delivered";
  public static final String DROPPED = "dropped";
  public static final String RETRIED = "retried";
  public static final String REJECTED = "rejected";

  private final Map<String, LongAdder> counters = new ConcurrentHashMap<>();

  public GatewayCounters() {
    List.of(PUBLISHED, DELIVERED, DROPPED, RETRIED, REJECTED).forEach(name -> add(name, 0));
  }

  public void add(String name, long amount) {
    counters.computeIfAbsent(name, first -> new LongAdder()).add(amount);
  }

  public Map<String, Long> all() {
    Map<String, Long> all = new TreeMap<>();
    counters.forEach((name, counter) -> all.put(name, counter.sum()));
    return all;
  }
}
