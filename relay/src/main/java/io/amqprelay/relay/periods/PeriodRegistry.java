package io.amqprelay.relay.periods;

import io.amqprelay.client.couch.CouchClient;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Gives all parts of a process the same {@link Periods} for a name. Thread-safe. */
public final class PeriodRegistry {
  private final CouchClient couch;
  private final Map<String, Periods> byName = new ConcurrentHashMap<>();

  /** Touches no server. */
  public PeriodRegistry(CouchClient couch) {
    this.couch = couch;
  }

  public Periods of(String name) {
    return byName.computeIfAbsent(name, unused -> new Periods(couch, name));
  }
}
