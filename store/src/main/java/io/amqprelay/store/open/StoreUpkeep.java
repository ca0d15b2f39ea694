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
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.BiFunction;
import java.util.function.BiPredicate;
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
   * After so long in ended periods, a round leaves the others of the pass to the next round, so
   * that the periods that are being written never wait for long.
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

  /**
   * The ended periods that the pass for all upkeep has yet to visit. A pass may take several
   * rounds.
   */
  private final Deque<Period> fullPass = new ArrayDeque<>();

  /** The same for the search for repeats alone, which must not wait for indexes that lag. */
  private final Deque<Period> repeatsPass = new ArrayDeque<>();

  /** The periods in which boundary repeats are looked for. None leaves during a full pass. */
  private final NavigableSet<Period> watchedPeriods = new TreeSet<>();

  /** What a round has learned about closing periods. */
  private record Closings(Map<Period, String> settled, List<Period> reopened) {}

  StoreUpkeep(MessageStores stores, String name) {
    this.stores = stores;
    periods = stores.periodsOf(name);
    retention = new PeriodSchedule(periods, stores.indexes);
    plain = upkeepOf(null);
    nextClosed = stores.clock.in(BETWEEN_CLOSED);
    nextStates = stores.clock.in(BETWEEN_STATES);
  }

  /** Of the plain database for null. */
  private DatabaseUpkeep upkeepOf(@Nullable Period period) {
    Database db = period == null ? periods.plain() : periods.database(period);
    return new DatabaseUpkeep(stores.indexes.of(db), period, periods);
  }

  /** Returns whether more is due at once. */
  boolean round(RelaySettings settings, BooleanSupplier leader) {
    PeriodList list = periods.known();
    Instant now = stores.clock.instant();
    List<Period> kept = list.kept(now);
    byPeriod.keySet().retainAll(Set.copyOf(kept));
    kept.forEach(period -> byPeriod.computeIfAbsent(period, this::upkeepOf));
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
    return (!kept.isEmpty() && roundOfPeriods(list, now, round)) || more;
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
    ClosedPeriods closed = periods.closed().currentOrLast();
    Period turn = nextTurn(closed);
    Closings closings = new Closings(new HashMap<>(), new ArrayList<>());
    BiPredicate<Period, DatabaseUpkeep> visit =
        (period, db) ->
            visit(
                period,
                db,
                rounds.apply(db, period.hasEndedBy(now)),
                closed,
                period.equals(turn),
                closings);
    boolean more = false;
    for (var entry : byPeriod.descendingMap().entrySet()) {
      if (!entry.getKey().hasEndedBy(now) || entry.getKey().equals(turn)) {
        more |= visit.test(entry.getKey(), entry.getValue());
      }
    }
    if (wasLeader && repeatsPass.isEmpty()) {
      watchedPeriods.stream()
          .filter(it -> it.hasEndedBy(now) && !closed.closed().contains(it))
          .forEach(repeatsPass::add);
    }
    more |= advance(repeatsPass, (period, db) -> db.deleteRepeats(rounds.apply(db, true)));
    if (fullPass.isEmpty()) {
      // A watched period's time to be compared is limited, and the oldest has the least left.
      Stream.concat(watchedPeriods.stream(), byPeriod.descendingKeySet().stream())
          .distinct()
          .filter(it -> it.hasEndedBy(now) && !it.equals(turn))
          .forEach(fullPass::add);
    }
    more |= advance(fullPass, visit);
    if (wasLeader && !closings.settled.isEmpty()) {
      periods.closed().close(closings.settled, list.periods());
    }
    periods.closed().reopen(closings.reopened);
    return more;
  }

  /** Takes periods off a pass for as long as a round may last. Returns whether more is due. */
  private boolean advance(Deque<Period> left, BiPredicate<Period, DatabaseUpkeep> work) {
    boolean more = false;
    Deadline end = stores.clock.in(ROUND);
    while (!left.isEmpty() && !end.passed()) {
      Period period = left.remove();
      DatabaseUpkeep db = byPeriod.get(period);
      more |= db != null && work.test(period, db);
    }
    return more || !left.isEmpty();
  }

  /** Runs a period's round, unless it is closed and needs none. Returns whether more is due. */
  private boolean visit(
      Period period,
      DatabaseUpkeep db,
      DatabaseUpkeep.Round round,
      ClosedPeriods closed,
      boolean isItsTurn,
      Closings closings) {
    boolean isClosed = closed.closed().contains(period);
    boolean hasNeighbours = !round.neighbours().isEmpty();
    if (isClosed && !isItsTurn && !(wasLeader && db.needsRound(hasNeighbours))) {
      return false;
    }
    boolean more = db.round(round);
    String position = db.settledAt(hasNeighbours);
    if (!isClosed && round.ended() && position != null) {
      closings.settled.put(period, position);
    } else if (isClosed && wasLeader && db.hasWorkAfter(closed.lastMark(period).position())) {
      closings.reopened.add(period);
    }
    return more;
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
    if (fullPass.isEmpty()) {
      watchedPeriods.clear();
    }
    byPeriod.descendingKeySet().stream()
        .filter(it -> it.overlaps(since, now))
        .limit(MOST_NEIGHBOURS)
        .forEach(watchedPeriods::add);
    Stream<DatabaseUpkeep> recent =
        watchedPeriods.descendingSet().stream().map(byPeriod::get).filter(Objects::nonNull);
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
    String error =
        Stream.concat(
                Stream.of(periods.closed().error()),
                byPeriod.values().stream().map(it -> it.repeats.error()))
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(null);
    return Optional.ofNullable(retention.status(error)).map(RetentionStatus::toJson);
  }
}
