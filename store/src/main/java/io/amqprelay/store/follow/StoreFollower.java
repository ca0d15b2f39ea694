package io.amqprelay.store.follow;

import static java.util.Objects.requireNonNullElse;

import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.RelayClock;
import io.amqprelay.client.concurrent.Sleeper;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.select.Selection;
import io.amqprelay.store.MessageFollower;
import io.amqprelay.store.StoredMessage;
import io.amqprelay.store.changes.ChangeFeed;
import io.amqprelay.store.changes.DocumentSize;
import io.amqprelay.store.periods.ClosedPeriods;
import io.amqprelay.store.periods.Period;
import io.amqprelay.store.periods.PeriodDatabases;
import io.amqprelay.store.periods.PeriodList;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Follows the plain database and every period that is kept. It waits on the database that is being
 * written. Once a second it reads the other open ones, and one of the closed ones in turn, for a
 * writer that did not open it again. Not thread-safe.
 */
public final class StoreFollower implements MessageFollower {
  private static final Duration BETWEEN_ROUNDS = Duration.ofSeconds(1);
  private static final Duration UNTIL_PERIOD_IS_MADE = Duration.ofMillis(200);
  private static final int STEP_BYTES = 4 << 20;

  private final PeriodDatabases periods;
  private final Supplier<PeriodList> lists;
  private final RelayClock clock;
  private final Selection selection;
  private final DatabaseFollower plain;

  /** Null for a follower that started from now. */
  private final @Nullable FollowPosition resumedAt;

  private final SortedMap<Period, Followed> followed = new TreeMap<>();

  /** What a round has read so far. It outlasts a failure of the round's later steps. */
  private final List<StoredMessage> found = new ArrayList<>();

  /** The position before the messages in {@link #found}. */
  private String beforeFound = ChangeFeed.START;

  /** Every period has been read to its end since its mark of this generation was made. */
  private long generation;

  private long rounds;
  private @Nullable Period beingWritten;
  private PeriodList list = PeriodList.NONE;
  private Deadline nextRound;
  private boolean atEnd;

  /** One period's follower. */
  private static final class Followed {
    final DatabaseFollower follower;

    /** The generation of the last mark that it has read past. */
    long mark;

    /**
     * Its count of changes when it was at that mark; -1 if it was beyond the mark from the start.
     */
    long changesAtMark;

    Followed(DatabaseFollower follower, long mark, boolean atMark) {
      this.follower = follower;
      this.mark = mark;
      changesAtMark = atMark ? 0 : -1;
    }

    /** Whether a position of this generation would take it up where it is. */
    boolean isAtMarkOf(long generation) {
      return mark <= generation && changesAtMark == follower.changesRead();
    }
  }

  /** Starts after a position, or from now for null. Only the latter asks CouchDB yet. */
  public StoreFollower(
      PeriodDatabases periods,
      Supplier<PeriodList> lists,
      Selection selection,
      @Nullable String position) {
    this.periods = periods;
    this.lists = lists;
    this.selection = selection;
    clock = periods.clock();
    nextRound = clock.in(Duration.ZERO);
    resumedAt = position == null ? null : FollowPosition.parse(position);
    if (resumedAt != null) {
      plain = DatabaseFollower.from(periods.plain(), selection, resumedAt.plain());
      generation = resumedAt.generation();
      return;
    }
    plain = DatabaseFollower.fromNow(periods.plain(), selection, true);
    ClosedPeriods closed = readList();
    generation = closed.generation();
    for (Period period : list.kept(clock.instant())) {
      CouchException.unlessNoDatabase(
          () -> followed.computeIfAbsent(period, it -> fromNow(it, closed)) != null, false);
    }
  }

  /** Reads the list again after new marks, so that it has each period that has a mark. */
  private ClosedPeriods readList() {
    list = lists.get();
    if (list.periods().isEmpty()) {
      return ClosedPeriods.NONE;
    }
    ClosedPeriods closed = periods.closed().current();
    if (closed.generation() > generation) {
      list = periods.read();
    }
    return closed;
  }

  private Followed fromNow(Period period, ClosedPeriods closed) {
    DatabaseFollower follower =
        DatabaseFollower.fromNow(
            periods.database(period), selection, !closed.closed().contains(period));
    ClosedPeriods.Mark mark = closed.lastMark(period);
    return new Followed(
        follower,
        mark.generation(),
        ChangeFeed.updates(follower.position()) <= ChangeFeed.updates(mark.position()));
  }

  private Followed start(Period period, ClosedPeriods closed) {
    Database db = periods.database(period);
    ClosedPeriods.Mark mark = closed.markAt(period, generation);
    String own = resumedAt == null ? null : resumedAt.periods().get(period);
    if (own == null
        && resumedAt != null
        && resumedAt.done() != null
        && period.compareTo(resumedAt.done()) <= 0) {
      return fromNow(period, closed);
    }
    boolean isNew = resumedAt == null && mark.generation() == 0;
    return new Followed(
        isNew
            ? DatabaseFollower.fromStart(db, selection)
            : DatabaseFollower.from(db, selection, requireNonNullElse(own, mark.position())),
        mark.generation(),
        own == null);
  }

  @Override
  public String position() {
    if (!found.isEmpty()) {
      return beforeFound;
    }
    SortedMap<Period, String> sequences = new TreeMap<>();
    Period done = null;
    if (resumedAt != null && rounds == 0) {
      done = resumedAt.done();
      sequences.putAll(resumedAt.periods());
    }
    followed.forEach(
        (period, each) ->
            sequences.compute(
                period,
                (unused, old) -> each.isAtMarkOf(generation) ? null : each.follower.position()));
    sequences.values().removeIf(ChangeFeed.START::equals);
    return new FollowPosition(plain.position(), generation, done, sequences)
        .shortened(clock.instant())
        .text();
  }

  @Override
  public boolean isAtEnd() {
    return atEnd;
  }

  @Override
  public long updatesRead() {
    return ChangeFeed.updates(plain.position())
        + followed.values().stream()
            .mapToLong(it -> ChangeFeed.updates(it.follower.position()))
            .sum();
  }

  @Override
  public List<StoredMessage> next(Duration wait) {
    beforeFound = position();
    boolean roundIsDue = wait.isZero() || !atEnd || nextRound.passed();
    ClosedPeriods closed = roundIsDue ? readList() : ClosedPeriods.NONE;
    if (list.periods().isEmpty() && list.writing() == null) {
      atEnd = read(plain, wait);
    } else if (roundIsDue) {
      readAll(closed);
    } else {
      Followed current = beingWritten == null ? null : followed.get(beingWritten);
      DatabaseFollower follower = current == null ? plain : current.follower;
      if (!CouchException.unlessNoDatabase(
          () -> {
            atEnd =
                read(
                    follower,
                    Duration.ofMillis(Math.min(wait.toMillis(), nextRound.millisLeft() + 1)));
            return true;
          },
          false)) {
        clock.sleep(new Sleeper(), Duration.ofMillis(nextRound.millisLeft() + 1));
      }
    }
    long oldest = list.oldestSeq(clock.instant());
    List<StoredMessage> messages =
        found.stream()
            .filter(it -> it.seq() >= oldest)
            .sorted(Comparator.comparingLong(StoredMessage::seq))
            .toList();
    found.clear();
    return messages;
  }

  /** Reads one step, and returns whether that was all. */
  private boolean read(DatabaseFollower follower, Duration wait) {
    found.addAll(follower.next(wait));
    return follower.isAtEnd();
  }

  /**
   * Reads one step of each database that is due, from the oldest, up to the first that has more.
   */
  private void readAll(ClosedPeriods closed) {
    Instant now = clock.instant();
    List<Period> kept = list.kept(now);
    followed.keySet().retainAll(Set.copyOf(kept));
    atEnd = false;
    if (!read(plain, Duration.ZERO)) {
      return;
    }
    for (int i = 0; i < kept.size(); i++) {
      Period period = kept.get(i);
      Followed known = followed.get(period);
      long mark = closed.lastMark(period).generation();
      boolean isDue =
          known == null
              || !closed.closed().contains(period)
              || known.mark < mark
              || i == rounds % kept.size();
      // A period that has been dropped has no more.
      if (isDue
          && (isFull()
              || !CouchException.unlessNoDatabase(
                  () -> readToEnd(followed.computeIfAbsent(period, it -> start(it, closed)), mark),
                  true))) {
        return;
      }
    }
    atEnd = true;
    rounds++;
    generation = Math.max(generation, closed.generation());
    Period current = list.writing() == null ? null : Period.at(now, list.writing().period());
    beingWritten = current != null && followed.containsKey(current) ? current : null;
    Duration pause =
        current == null
            ? BETWEEN_ROUNDS
            : beingWritten == null ? UNTIL_PERIOD_IS_MADE : Duration.between(now, current.end());
    nextRound = clock.in(Collections.min(List.of(pause, BETWEEN_ROUNDS)));
  }

  private boolean isFull() {
    return found.stream().mapToLong(it -> DocumentSize.of(it.document())).sum() >= STEP_BYTES;
  }

  private boolean readToEnd(Followed period, long mark) {
    if (!read(period.follower, Duration.ZERO)) {
      return false;
    }
    if (period.mark < mark) {
      period.mark = mark;
      period.changesAtMark = period.follower.changesRead();
    }
    return true;
  }
}
