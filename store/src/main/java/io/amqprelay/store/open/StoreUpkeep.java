package io.amqprelay.store.open;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.store.IndexStatus;
import io.amqprelay.store.index.DatabaseIndex;
import io.amqprelay.store.periods.ClosedPeriods;
import io.amqprelay.store.periods.Period;
import io.amqprelay.store.periods.PeriodDatabases;
import io.amqprelay.store.periods.PeriodList;
import io.amqprelay.store.repeats.BoundaryRepeats;
import io.amqprelay.store.repeats.RepeatScan;
import io.amqprelay.store.retention.PeriodSchedule;
import io.amqprelay.store.retention.RetentionStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The upkeep of the databases under one name. A closed period is left alone, but for one of them
 * every few seconds. One thread at a time runs its rounds; any may ask for a status.
 */
final class StoreUpkeep {
  private static final Logger log = LoggerFactory.getLogger(StoreUpkeep.class);

  private static final Duration BETWEEN_STATES = Duration.ofMinutes(1);
  private static final int MOST_NEIGHBOURS = 20;
  private static final Duration BETWEEN_CLOSED = Duration.ofSeconds(5);

  /**
   * After so long in ended periods, a round leaves the older periods to the next, so that the
   * newest never wait for long.
   */
  private static final Duration ROUND = Duration.ofSeconds(2);

  final PeriodSchedule retention;

  private final MessageStores stores;
  private final PeriodDatabases periods;
  private final DatabaseUpkeep plain;
  private final NavigableMap<Period, DatabaseUpkeep> byPeriod = new ConcurrentSkipListMap<>();
  private Deadline nextClosed;
  private Deadline nextStates;
  private long turns;
  private boolean wasLeader;

  /** The period at which the last round's time was up. */
  private @Nullable Period resumeAt;

  StoreUpkeep(MessageStores stores, String name) {
    this.stores = stores;
    periods = stores.periodsOf(name);
    retention = new PeriodSchedule(periods, stores.indexes);
    plain = upkeepOf(periods.plain());
    nextClosed = stores.clock.in(BETWEEN_CLOSED);
    nextStates = stores.clock.in(BETWEEN_STATES);
  }

  private DatabaseUpkeep upkeepOf(Database db) {
    return new DatabaseUpkeep(stores.indexes.of(db), periods);
  }

  /** Returns whether more is due at once. */
  boolean round(RelaySettings settings, BooleanSupplier leader) {
    PeriodList list = periods.known();
    Instant now = stores.clock.instant();
    List<Period> kept = list.kept(now);
    byPeriod.keySet().retainAll(Set.copyOf(kept));
    kept.forEach(period -> byPeriod.computeIfAbsent(period, it -> upkeepOf(periods.database(it))));
    if (wasLeader != leader.getAsBoolean()) {
      wasLeader = !wasLeader;
      all().forEach(it -> it.repeats.reset());
    }
    List<RepeatScan> watched = watched(list, now);
    BiFunction<DatabaseUpkeep, Boolean, DatabaseUpkeep.Round> round =
        (db, ended) ->
            new DatabaseUpkeep.Round(
                leader,
                stores.backlog.isDraining(),
                settings.lazyFeedView(),
                stores.written.contains(periods.name()),
                !db.equals(plain)
                    || !settings.databases().contains(periods.name() + DatabaseIndex.SUFFIX),
                ended,
                watched.contains(db.repeats)
                    ? watched.stream().filter(it -> !it.equals(db.repeats)).toList()
                    : List.of());
    if (wasLeader && nextStates.passed()) {
      expireStates(list, now);
    }
    boolean more = plain.round(round.apply(plain, list.writing() != null));
    try {
      return (!kept.isEmpty() && roundOfPeriods(list, now, round)) || more;
    } catch (ServerException e) {
      log.debug("the periods of {} wait; their writer reports why", periods.name(), e);
      return false;
    }
  }

  /**
   * Only up to the oldest period that is still on disk, since a longer {@code keep} would show its
   * messages again.
   */
  private void expireStates(PeriodList list, Instant now) {
    nextStates = stores.clock.in(BETWEEN_STATES);
    long oldest =
        Math.min(
            list.oldestSeq(now),
            list.periods().stream()
                .mapToLong(it -> Period.seqOf(it.start()))
                .min()
                .orElse(Long.MIN_VALUE));
    try {
      stores
          .statesOf(periods.name())
          .expire(
              oldest,
              list.writing() == null ? Long.MAX_VALUE : Period.seqOf(list.writing().since()));
    } catch (ServerException | ConfigException e) {
      log.debug("the states of {} expire in a later round", periods.name(), e);
    }
  }

  private boolean roundOfPeriods(
      PeriodList list,
      Instant now,
      BiFunction<DatabaseUpkeep, Boolean, DatabaseUpkeep.Round> rounds) {
    ClosedPeriods closed = periods.closed().current();
    Period turn = nextTurn(closed);
    Deadline end = null;
    Map<Period, String> settled = new HashMap<>();
    List<Period> reopened = new ArrayList<>();
    boolean more = false;
    Period from = resumeAt;
    resumeAt = null;
    for (Map.Entry<Period, DatabaseUpkeep> each : byPeriod.descendingMap().entrySet()) {
      Period period = each.getKey();
      DatabaseUpkeep db = each.getValue();
      boolean ended = !period.end().isAfter(now);
      boolean isClosed = closed.closed().contains(period);
      DatabaseUpkeep.Round round = rounds.apply(db, ended);
      boolean hasNeighbours = !round.neighbours().isEmpty();
      if ((isClosed && !period.equals(turn) && !(wasLeader && db.needsRound(hasNeighbours)))
          || (ended && from != null && period.compareTo(from) > 0)) {
        continue;
      } else if (ended && end == null) {
        end = stores.clock.in(ROUND);
      } else if (ended && end != null && end.passed()) {
        resumeAt = period;
        break;
      }
      more |= db.round(round);
      String position = db.settledAt(hasNeighbours);
      if (!isClosed && ended && position != null) {
        settled.put(period, position);
      } else if (isClosed
          && wasLeader
          && ((db.indexing.status() != null && !db.indexing.isCurrent())
              || db.hasChangedAfter(closed.lastMark(period).position()))) {
        reopened.add(period);
      }
    }
    if (wasLeader && !settled.isEmpty()) {
      periods.closed().close(settled, list.periods());
    }
    periods.closed().reopen(reopened);
    return more || resumeAt != null;
  }

  /**
   * The closed period whose turn it is, for a writer that did not open it again and for an index
   * that was deleted.
   */
  private @Nullable Period nextTurn(ClosedPeriods closed) {
    List<Period> all =
        byPeriod.descendingKeySet().stream().filter(closed.closed()::contains).toList();
    if (all.isEmpty() || !nextClosed.passed()) {
      return null;
    }
    nextClosed = stores.clock.in(BETWEEN_CLOSED);
    return all.get((int) (turns++ % all.size()));
  }

  /** The scans of the databases in which boundary repeats are looked for. */
  private List<RepeatScan> watched(PeriodList list, Instant now) {
    Instant since = now.minus(BoundaryRepeats.WATCHED);
    Stream<DatabaseUpkeep> recent =
        byPeriod.descendingMap().entrySet().stream()
            .filter(it -> it.getKey().overlaps(since, now))
            .limit(MOST_NEIGHBOURS)
            .map(Map.Entry::getValue);
    return Stream.concat(
            recent,
            list.writing() != null && list.writing().since().isAfter(since)
                ? Stream.of(plain)
                : Stream.empty())
        .map(it -> it.repeats)
        .toList();
  }

  /** False until that is known. */
  boolean isReplicated() {
    return plain.isReplicated();
  }

  private Stream<DatabaseUpkeep> all() {
    return Stream.concat(Stream.of(plain), byPeriod.values().stream());
  }

  /** One for the name, which covers its periods too. */
  Optional<IndexStatus> indexStatus() {
    return all()
        .map(it -> it.indexing.status())
        .filter(Objects::nonNull)
        .reduce(IndexStatus::and)
        .map(it -> new IndexStatus(periods.name(), it.state(), it.behind(), it.error()));
  }

  Optional<ObjectNode> retentionStatus() {
    String repeats =
        byPeriod.values().stream()
            .map(it -> it.repeats.error())
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(null);
    return Optional.ofNullable(retention.status(repeats)).map(RetentionStatus::toJson);
  }
}
