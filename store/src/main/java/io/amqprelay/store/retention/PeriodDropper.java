package io.amqprelay.store.retention;

import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.store.index.IndexRegistry;
import io.amqprelay.store.periods.Period;
import io.amqprelay.store.periods.PeriodDatabases;
import io.amqprelay.store.periods.PeriodList;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Drops the expired periods under one name, with their indexes. One thread at a time runs its
 * rounds; any thread may ask how many it has dropped.
 */
final class PeriodDropper {
  private static final Logger log = LoggerFactory.getLogger(PeriodDropper.class);

  /** A smaller difference between two clocks delays a drop, and is not reported. */
  private static final Duration CLOCK_TOLERANCE = Duration.ofMinutes(1);

  private final PeriodDatabases periods;
  private final IndexRegistry indexes;
  private final AtomicLong dropped = new AtomicLong();

  /** The expired periods that no relay made, each with what to report of it. */
  private final Map<Period, String> foreign = new HashMap<>();

  PeriodDropper(PeriodDatabases periods, IndexRegistry indexes) {
    this.indexes = indexes;
    this.periods = periods;
  }

  long dropped() {
    return dropped.get();
  }

  /** Has the next round look again at the databases that it left. */
  void forgetForeign() {
    foreign.clear();
  }

  /**
   * {@code isCertain} is asked just before each drop.
   *
   * @throws ServerException also to say why an expired period stays
   */
  void round(PeriodList list, Predicate<Period> isCertain) {
    foreign.keySet().retainAll(list.expired());
    if (!foreign.keySet().containsAll(list.expired())) {
      Instant serverDate = periods.serverDate();
      List<Period> due = list.expiredAlsoAt(serverDate);
      for (Period period : due) {
        if (!foreign.containsKey(period) && isCertain.test(period)) {
          foreign.compute(period, (it, unused) -> drop(it));
        }
      }
      if (!due.equals(list.expired())
          && serverDate.plus(CLOCK_TOLERANCE).isBefore(list.time().seen())) {
        throw new ServerException(
            "the leader's clock is ahead of CouchDB's; a period is dropped only when it has expired by both");
      }
    }
    if (!foreign.isEmpty()) {
      throw new ServerException(String.join("; ", foreign.values().stream().sorted().toList()));
    }
  }

  /**
   * Returns why it stays, or null. The list forgets it last, so that a later round finishes what a
   * failure cut off.
   */
  private @Nullable String drop(Period period) {
    Database db = periods.database(period);
    if (db.exists()) {
      if (!periods.isOwn(period)) {
        return db.name() + " was not made by a relay, so it is not dropped";
      }
      evenIfNodeIsAway(db::drop);
      dropped.incrementAndGet();
      log.info("dropped {}, whose messages had all expired", db.name());
    }
    try {
      evenIfNodeIsAway(indexes.of(db)::drop);
    } catch (ConfigException holdsOtherDocuments) {
      return db.name() + "-index was not made by a relay, so it is not dropped";
    }
    periods.update(list -> list.without(period));
    return null;
  }

  /** A cluster answers 202 where a majority of its nodes has deleted the database. */
  private static void evenIfNodeIsAway(Runnable drop) {
    try {
      drop.run();
    } catch (CouchException e) {
      if (e.status() != 202) {
        throw e;
      }
    }
  }
}
