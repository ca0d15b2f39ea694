package io.amqprelay.store.open;

import io.amqprelay.client.concurrent.RelayClock;
import io.amqprelay.client.couch.CouchClient;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.store.Appender;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.append.BacklogSign;
import io.amqprelay.store.append.BulkWriter;
import io.amqprelay.store.index.IndexRegistry;
import io.amqprelay.store.periods.PeriodDatabases;
import io.amqprelay.store.states.StateLog;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * The stores on one CouchDB server. A process has one, so that its queries and its upkeep share
 * what they have read. Thread-safe.
 */
public final class MessageStores {
  final CouchClient couch;
  final RelayClock clock;
  final IndexRegistry indexes = new IndexRegistry();
  final BacklogSign backlog;

  /** The names that this process has made an appender for. */
  final Set<String> written = ConcurrentHashMap.newKeySet();

  private final Map<String, PeriodDatabases> periods = new ConcurrentHashMap<>();

  private final Map<String, StateLog> states = new ConcurrentHashMap<>();

  /** Touches no server. */
  public MessageStores(CouchClient couch, RelayClock clock) {
    this.couch = couch;
    this.clock = clock;
    backlog = new BacklogSign(clock);
  }

  /** The store of a name, under the settings as they are at each call. It touches no server yet. */
  public MessageStore open(String name, Supplier<RelaySettings> settings) {
    return new CouchMessageStore(this, periodsOf(name), settings);
  }

  /** The appender of a database that has no periods, view or index, such as the rejected one. */
  public Appender plainAppender(String name, Appender.Observer observer) {
    return new BulkWriter(
        couch.database(name),
        db -> {},
        (documents, rows, latency) -> observer.wrote(documents.size(), latency),
        clock);
  }

  StateLog statesOf(String name) {
    return states.computeIfAbsent(
        name, unused -> new StateLog(couch.database(name).onQueryConnections(), clock));
  }

  PeriodDatabases periodsOf(String name) {
    return periods.computeIfAbsent(name, unused -> new PeriodDatabases(couch, name, clock));
  }
}
