package io.amqprelay.relay.index;

import io.amqprelay.client.concurrent.DaemonThreads;
import io.amqprelay.client.concurrent.Sleeper;
import io.amqprelay.client.couch.CouchClient;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.relay.periods.Period;
import io.amqprelay.relay.periods.PeriodRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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
  private final PeriodRegistry periods;
  private final Map<String, IndexSchedule> schedules = new ConcurrentSkipListMap<>();

  public Indexer(CouchClient couch, RecentWrites recent, PeriodRegistry periods) {
    this.couch = couch;
    this.periods = periods;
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
      Map<String, Period> kept = keptPeriods(names);
      schedules.keySet().removeIf(db -> !names.contains(db) && !kept.containsKey(db));
      boolean more = false;
      for (String name : names) {
        IndexSchedule schedule = schedules.computeIfAbsent(name, this::schedule);
        if (names.contains(name + IndexDatabase.SUFFIX)) {
          schedule.noteNameTaken();
        } else {
          more |= schedule.round(leader.getAsBoolean());
        }
      }
      for (Map.Entry<String, Period> period : kept.entrySet()) {
        IndexSchedule schedule = schedules.computeIfAbsent(period.getKey(), this::schedule);
        more |= schedule.round(leader.getAsBoolean());
        if (period.getValue().isLongOver(Instant.now())) {
          schedule.restIfDone();
        }
      }
      recent.forgetOld();
      if (!more) {
        pause.sleep(BETWEEN_ROUNDS);
      }
    }
  }

  /** By the names of their databases. */
  private Map<String, Period> keptPeriods(List<String> names) {
    Map<String, Period> kept = new LinkedHashMap<>();
    for (String name : names) {
      periods.of(name).known().kept(Instant.now()).forEach(it -> kept.put(it.nameUnder(name), it));
    }
    return kept;
  }

  /** Drops the index of a database, if it has one. One that holds other documents is an error. */
  public static void dropIndexOf(Database messages) {
    IndexDatabase index = new IndexDatabase(messages);
    if (index.db().exists()) {
      index.drop();
    }
  }

  /** Like {@link #dropIndexOf}, but passes over somebody's database that only has the name. */
  public static void dropIndexIfAny(Database messages) {
    try {
      dropIndexOf(messages);
    } catch (ConfigException holdsOtherDocuments) {
      if (new IndexDatabase(messages).head() != null) {
        throw holdsOtherDocuments;
      }
    } catch (CouchException e) {
      if (!e.isMissing()) {
        throw e;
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

  /** One for each name, which covers its periods too. Never blocks. */
  public List<IndexStatus> statuses() {
    Map<String, IndexStatus> byName = new LinkedHashMap<>();
    // Sorted, so a name comes before its periods.
    for (IndexSchedule schedule : schedules.values()) {
      IndexStatus status = schedule.status();
      if (status != null) {
        String name =
            byName.keySet().stream()
                .filter(db -> Period.ofDatabase(db, status.db()) != null)
                .findFirst()
                .orElse(status.db());
        byName.merge(name, status, IndexStatus::and);
      }
    }
    return List.copyOf(byName.values());
  }
}
