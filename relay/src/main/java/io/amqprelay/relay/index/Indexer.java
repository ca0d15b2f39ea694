package io.amqprelay.relay.index;

import io.amqprelay.config.RelaySettings;
import io.amqprelay.relay.concurrent.DaemonThreads;
import io.amqprelay.relay.concurrent.Sleeper;
import io.amqprelay.relay.couch.CouchClient;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * Keeps an index for each database that can be read through the relay, while it is the leader. The
 * other relays only watch, for their status. Thread-safe.
 */
public final class Indexer {
  private static final Duration BETWEEN_ROUNDS = Duration.ofSeconds(1);

  private final CouchClient couch;
  private final RecentWrites recent;
  private final Map<String, IndexSchedule> schedules = new ConcurrentSkipListMap<>();

  public Indexer(CouchClient couch, RecentWrites recent) {
    this.couch = couch;
    this.recent = recent;
  }

  /** Runs in the background until the relay is closed. */
  public void start(
      Supplier<RelaySettings> settings, BooleanSupplier leader, BooleanSupplier closed) {
    DaemonThreads.start("indexer", () -> run(settings, leader, closed));
  }

  private void run(
      Supplier<RelaySettings> settings, BooleanSupplier leader, BooleanSupplier closed) {
    Sleeper pause = new Sleeper();
    while (!closed.getAsBoolean()) {
      List<String> names = settings.get().databases();
      schedules.keySet().retainAll(names);
      boolean more = false;
      for (String name : names) {
        IndexSchedule schedule = schedules.computeIfAbsent(name, this::schedule);
        if (names.contains(name + IndexDatabase.SUFFIX)) {
          schedule.noteNameTaken();
        } else {
          more |= schedule.round(leader.getAsBoolean());
        }
      }
      recent.forgetOld();
      if (!more) {
        pause.sleep(BETWEEN_ROUNDS);
      }
    }
  }

  private IndexSchedule schedule(String name) {
    return new IndexSchedule(couch.database(name).onQueryConnections(), recent);
  }

  /** Where the writers note what they have written. */
  public RecentWrites recentWrites() {
    return recent;
  }

  /** Whether the database's index is about to be written. Never blocks. */
  public boolean isBusy(String db) {
    IndexSchedule schedule = schedules.get(db);
    return schedule != null && schedule.isBusy();
  }

  /** Never blocks. */
  public List<IndexStatus> statuses() {
    return schedules.values().stream().map(IndexSchedule::status).filter(Objects::nonNull).toList();
  }
}
