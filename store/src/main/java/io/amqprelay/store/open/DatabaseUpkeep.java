package io.amqprelay.store.open;

import static java.util.Objects.requireNonNullElse;

import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.RelayClock;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.store.IndexStatus;
import io.amqprelay.store.changes.ChangeFeed;
import io.amqprelay.store.index.DatabaseIndex;
import io.amqprelay.store.index.IndexSchedule;
import io.amqprelay.store.periods.Period;
import io.amqprelay.store.periods.PeriodDatabases;
import io.amqprelay.store.repeats.RepeatScan;
import io.amqprelay.store.view.FeedViewWarmer;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one database's index and feed view up to date, and deletes its repeats. One thread at a
 * time runs its rounds.
 */
final class DatabaseUpkeep {
  private static final Logger log = LoggerFactory.getLogger(DatabaseUpkeep.class);

  /**
   * A period that has ended is closed after so long without a change. A later write opens it again.
   */
  private static final Duration QUIET = Duration.ofSeconds(5);

  /**
   * An index that has failed for so long keeps no period open. It is tried at the period's turns.
   */
  private static final Duration INDEX_RETRIED = Duration.ofMinutes(1);

  final IndexSchedule indexing;
  final RepeatScan repeats;

  private final Database db;
  private final DatabaseIndex index;
  private final FeedViewWarmer view;
  private final RelayClock clock;

  /** Where the changes ended when they were last looked at. */
  private @Nullable String position;

  private Deadline quiet;

  /** Null unless the index failed in the last round. */
  private @Nullable Deadline indexRetriedUntil;

  /**
   * What a round goes by.
   *
   * @param indexed false where the index's name is taken
   * @param neighbours see {@link RepeatScan#step}
   */
  record Round(
      BooleanSupplier leader,
      boolean draining,
      boolean lazyView,
      boolean isWrittenTo,
      boolean indexed,
      boolean ended,
      List<RepeatScan> neighbours) {}

  DatabaseUpkeep(DatabaseIndex index, @Nullable Period period, PeriodDatabases periods) {
    this.index = index;
    db = index.messages();
    clock = periods.clock();
    quiet = clock.in(QUIET);
    indexing = new IndexSchedule(index, clock);
    repeats = new RepeatScan(db, period, periods::known, clock);
    view = new FeedViewWarmer(db, clock);
  }

  /** Returns whether more is due at once. */
  boolean round(Round now) {
    boolean leader = now.leader.getAsBoolean();
    boolean changed = hasChanged();
    boolean more = false;
    if (now.indexed) {
      more = indexing.round(new IndexSchedule.Situation(leader, changed, now.draining, now.ended));
    } else {
      indexing.noteNameTaken();
    }
    IndexStatus status = indexing.status();
    indexRetriedUntil =
        more || status == null || status.state() != IndexStatus.State.FAILED
            ? null
            : requireNonNullElse(indexRetriedUntil, clock.in(INDEX_RETRIED));
    if (!leader) {
      repeats.reset();
      return false;
    }
    if (changed || !repeats.isDone(!now.neighbours.isEmpty())) {
      more |= deleteRepeats(now);
    }
    // The relay's own queries wait for the index, so that goes first.
    try {
      view.round(changed, now.draining || more, now.lazyView, now.isWrittenTo);
    } catch (ServerException e) {
      log.debug("the view of {} is not built; its next write reports the cause", db.name(), e);
    }
    return more;
  }

  /** The part of a round that deletes repeats. Returns whether more is due at once. */
  boolean deleteRepeats(Round now) {
    return now.leader.getAsBoolean() && repeats.step(now.neighbours, now.ended, now.leader);
  }

  /** A failure counts as a change, so that the jobs meet it and report it. */
  private boolean hasChanged() {
    try {
      if (position != null && ChangeFeed.countAfter(db, position) == 0) {
        return false;
      }
      position = ChangeFeed.now(db);
    } catch (CouchException e) {
      position = null;
    }
    quiet = clock.in(QUIET);
    return true;
  }

  /**
   * Whether a query has found its index wanting, or it is yet to be compared with its neighbours.
   */
  boolean needsRound(boolean hasNeighbours) {
    return (index.isSuspect() && !indexKeepsFailing()) || (hasNeighbours && !repeats.isDone(true));
  }

  /**
   * Where its changes end, if they have ended for a while and all work on them is done; else null.
   */
  @Nullable String settledAt(boolean hasNeighbours) {
    return quiet.passed()
            && (indexing.isCurrent() || indexKeepsFailing())
            && view.isDone()
            && repeats.isDone(hasNeighbours)
        ? position
        : null;
  }

  private boolean indexKeepsFailing() {
    return indexRetriedUntil != null && indexRetriedUntil.passed();
  }

  /**
   * Whether its index can be worked on, or the database has changed after a position. A failure
   * counts as a change.
   */
  boolean hasWorkAfter(String mark) {
    try {
      return (indexing.status() != null && !indexing.isCurrent() && !indexKeepsFailing())
          || ChangeFeed.countAfter(db, mark) > 0;
    } catch (CouchException e) {
      return !e.isMissingDatabase();
    }
  }

  boolean isReplicated() {
    return db.bulkWrites().isKnownToBeReplicated();
  }
}
