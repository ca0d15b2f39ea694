package io.amqprelay.relay.read;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.Sleeper;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.relay.periods.Period;
import io.amqprelay.relay.periods.PeriodList;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Follows the messages that a selection {@link Selection#covers covers}, in the plain database and
 * the newest periods. It waits on the database that is being written, and reads the others once a
 * second. Only this package knows what a position holds. Not thread-safe.
 */
public final class FeedFollower {
  private static final Duration BETWEEN_ROUNDS = Duration.ofSeconds(1);
  private static final Duration UNTIL_PERIOD_IS_MADE = Duration.ofMillis(200);

  private final FeedDatabases databases;
  private final Selection selection;
  private final DatabaseFollower plain;
  private final boolean resumed;
  private final Map<Period, DatabaseFollower> open = new HashMap<>();

  /** Where the periods that are not {@link #open} yet go on. */
  private final SortedMap<Period, String> resumeAt = new TreeMap<>();

  /** What a round has read so far. It outlasts a failure of the round's later steps. */
  private DocumentBuffer found = new DocumentBuffer();

  private @Nullable Period done;
  private @Nullable Period beingWritten;
  private PeriodList list = PeriodList.NONE;
  private Deadline nextRound = Deadline.now();
  private boolean atEnd;

  private FeedFollower(
      FeedDatabases databases, Selection selection, DatabaseFollower plain, boolean resumed) {
    this.databases = databases;
    this.selection = selection;
    this.plain = plain;
    this.resumed = resumed;
  }

  static FeedFollower fromNow(FeedDatabases databases, Selection selection) {
    DatabaseFollower plain = DatabaseFollower.fromNow(databases.plain().db(), selection);
    FeedFollower follower = new FeedFollower(databases, selection, plain, false);
    PeriodList list = databases.list();
    follower.done = list.lastClosed(Instant.now());
    for (Period period : follower.followed(list)) {
      try {
        follower.open.put(period, DatabaseFollower.fromNow(databases.of(period).db(), selection));
      } catch (CouchException e) {
        if (!e.isMissingDatabase()) {
          throw e;
        }
      }
    }
    return follower;
  }

  /** A text that is no position is left for CouchDB to refuse. */
  static FeedFollower from(FeedDatabases databases, Selection selection, String text) {
    FollowPosition position = FollowPosition.parse(text);
    DatabaseFollower plain =
        DatabaseFollower.from(
            databases.plain().db(), selection, position == null ? text : position.plain());
    FeedFollower follower = new FeedFollower(databases, selection, plain, true);
    if (position != null) {
      follower.done = position.done();
      follower.resumeAt.putAll(position.open());
    }
    return follower;
  }

  /** Whether the text has a position's form. Only CouchDB can tell whether it is one. */
  public static boolean mayBePosition(String text) {
    return FollowPosition.parse(text) != null;
  }

  /** Opaque. A follower that starts here misses nothing that {@link #next} has not returned. */
  public String position() {
    SortedMap<Period, String> sequences = new TreeMap<>(resumeAt);
    open.forEach((period, follower) -> sequences.put(period, follower.position()));
    sequences.values().removeIf(DatabaseFollower.START::equals);
    return new FollowPosition(plain.position(), done, sequences).text();
  }

  /** Whether the last step read all that its copies of the databases had. */
  public boolean isAtEnd() {
    return atEnd;
  }

  /** About how many updates lie before the position. Two copies may count a little differently. */
  public long updatesRead() {
    return plain.updatesRead()
        + open.values().stream().mapToLong(DatabaseFollower::updatesRead).sum();
  }

  /**
   * The next messages, oldest first. It may return none before the wait is over. See {@link
   * RepeatFilter}.
   */
  public List<JsonNode> next(Duration wait) {
    boolean roundIsDue = wait.isZero() || !atEnd || nextRound.passed();
    list = roundIsDue ? databases.list() : list;
    if (list.periods().isEmpty() && list.writing() == null) {
      List<JsonNode> messages = plain.next(wait);
      atEnd = plain.isAtEnd();
      return messages;
    }
    if (roundIsDue) {
      readAll();
    } else {
      awaitWrite(Duration.ofMillis(Math.min(wait.toMillis(), nextRound.millisLeft() + 1)));
    }
    Instant now = Instant.now();
    List<JsonNode> messages =
        found.documents().stream()
            .filter(it -> list.shows(it.path("seq").asLong(), now))
            .sorted(Comparator.comparingLong(it -> it.path("seq").asLong()))
            .toList();
    found = new DocumentBuffer();
    return messages;
  }

  private List<Period> followed(PeriodList from) {
    Period last = done;
    return from.periods().stream().filter(it -> last == null || it.compareTo(last) > 0).toList();
  }

  /** Reads one step of each database, from the oldest, up to the first that has more. */
  private void readAll() {
    Instant now = Instant.now();
    List<Period> followed = followed(list);
    open.keySet().retainAll(followed);
    resumeAt.keySet().retainAll(followed);
    atEnd = false;
    plain.next(Duration.ZERO).forEach(found::add);
    if (!plain.isAtEnd()) {
      return;
    }
    Period closed = list.lastClosed(now);
    for (Period period : followed) {
      if (found.isFull() || !readToEnd(period, Duration.ZERO)) {
        return;
      } else if (closed != null && period.compareTo(closed) <= 0) {
        open.remove(period);
        done = period;
      }
    }
    atEnd = true;
    Period current = list.writing() == null ? null : Period.at(now, list.writing().period());
    beingWritten = open.containsKey(current) ? current : null;
    Duration pause =
        current == null
            ? BETWEEN_ROUNDS
            : beingWritten == null ? UNTIL_PERIOD_IS_MADE : Duration.between(now, current.end());
    nextRound = Deadline.in(Collections.min(List.of(pause, BETWEEN_ROUNDS)));
  }

  private void awaitWrite(Duration wait) {
    if (beingWritten != null) {
      atEnd = readToEnd(beingWritten, wait);
    } else {
      plain.next(wait).forEach(found::add);
      atEnd = plain.isAtEnd();
    }
  }

  /** Reads one step, and returns whether that was all. A dropped period has no more. */
  private boolean readToEnd(Period period, Duration wait) {
    try {
      DatabaseFollower follower = open.computeIfAbsent(period, this::start);
      follower.next(wait).forEach(found::add);
      return follower.isAtEnd();
    } catch (CouchException e) {
      if (!e.isMissingDatabase()) {
        throw e;
      }
      new Sleeper().sleep(wait);
      return true;
    }
  }

  private DatabaseFollower start(Period period) {
    if (!resumed) {
      return DatabaseFollower.fromStart(databases.of(period).db(), selection);
    }
    String sequence = resumeAt.getOrDefault(period, DatabaseFollower.START);
    resumeAt.remove(period);
    return DatabaseFollower.from(databases.of(period).db(), selection, sequence);
  }
}
