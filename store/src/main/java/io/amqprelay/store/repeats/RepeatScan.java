package io.amqprelay.store.repeats;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Lists;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.RelayClock;
import io.amqprelay.client.connect.ErrorState;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.document.DocumentIds;
import io.amqprelay.message.json.Json;
import io.amqprelay.store.changes.ChangeFeed;
import io.amqprelay.store.periods.Period;
import io.amqprelay.store.periods.PeriodList;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Follows one database's changes, and deletes the twins and boundary repeats among them. A database
 * with one copy and no neighbour can have neither, and is not read. One thread runs the scans of a
 * store; any may ask for the error.
 */
public final class RepeatScan {
  /** A local document is in no view, count or changes feed, and goes with its database. */
  private static final String CHECKPOINT = "_local/amqp-relay-twins";

  private static final Duration BETWEEN_SAVES = Duration.ofSeconds(10);

  private final Database db;
  private final BoundaryRepeats.Side side;
  private final Supplier<PeriodList> list;
  private final RelayClock clock;
  private final Twins twins;
  private final ErrorState errors;
  private final ChangeFeed changes;
  private @Nullable String position;
  private @Nullable RecentIds recent;

  /** The ids from before {@link #position} that no leader is known to have compared. */
  private List<String> uncompared = List.of();

  private boolean unsaved;
  private boolean atEnd;
  private Deadline nextSave;

  /** The period is null for a database that is none. */
  public RepeatScan(
      Database db, @Nullable Period period, Supplier<PeriodList> list, RelayClock clock) {
    side = new BoundaryRepeats.Side(db, period);
    this.db = db;
    this.list = list;
    this.clock = clock;
    twins = new Twins(db);
    nextSave = clock.in(Duration.ZERO);
    errors = new ErrorState("deleting repeats in " + db.name());
    changes = new ChangeFeed(db, RecentIds.MOST, ChangeFeed.Detail.REVISIONS);
  }

  /** Why the last step failed, or null. */
  public @Nullable String error() {
    return errors.cause();
  }

  /** Whether it has nothing to do until the database changes. */
  public boolean isDone(boolean hasNeighbours) {
    return atEnd && !unsaved && uncompared.isEmpty() && hasNeighbours == (recent != null);
  }

  /** For a relay that does not lead: the leader moves the checkpoint meanwhile. */
  public void reset() {
    position = null;
    recent = null;
    uncompared = List.of();
    atEnd = false;
    unsaved = false;
  }

  /**
   * Reads one step, and returns whether more changes wait. A step that fails is read again.
   *
   * @param neighbours the other databases whose time is near this one's
   * @param ended whether new messages go to another database by now
   */
  public boolean step(List<RepeatScan> neighbours, boolean ended, BooleanSupplier leader) {
    atEnd = false;
    try {
      boolean more = read(neighbours, ended, leader);
      errors.clear();
      return more;
    } catch (RuntimeException e) {
      if (e instanceof CouchException couch && couch.isMissingDatabase()) {
        reset();
        return false;
      }
      // CouchDB does not take the saved position.
      if (e instanceof CouchException couch && couch.status() == 400) {
        position = ChangeFeed.START;
      }
      errors.report(e);
      return false;
    }
  }

  private boolean read(List<RepeatScan> neighbours, boolean ended, BooleanSupplier leader) {
    boolean replicated = db.isReplicated();
    if (neighbours.isEmpty()) {
      recent = null;
      uncompared = List.of();
      if (!replicated) {
        position = null;
        atEnd = true;
        return false;
      }
    }
    RecentIds own = neighbours.isEmpty() ? null : recent();
    ChangeFeed.Step<ChangeFeed.Change> step = changes.after(position());
    for (ChangeFeed.Change change : step.items()) {
      if (!leader.getAsBoolean()) {
        return false;
      }
      twins.deleteAmong(change);
    }
    if (own != null) {
      if (!leader.getAsBoolean()) {
        return false;
      }
      List<String> ids = comparableIds(step.items());
      compare(
          Stream.concat(uncompared.stream(), ids.stream()).distinct().toList(), neighbours, ended);
      uncompared = List.of();
      ids.forEach(own::add);
    }
    position = step.position();
    unsaved |= replicated && step.rows() > 0;
    atEnd = step.isLast();
    if (unsaved && nextSave.passed()) {
      nextSave = clock.in(BETWEEN_SAVES);
      db.update(CHECKPOINT, old -> old.put("since", position));
      unsaved = false;
    }
    return !atEnd;
  }

  /** A replicated database goes on from the last leader's checkpoint, and another from now. */
  private String position() {
    if (position == null) {
      position =
          db.isReplicated()
              ? requireNonNullElse(db.read(CHECKPOINT), Json.object())
                  .path("since")
                  .asText(ChangeFeed.START)
              : ChangeFeed.now(db);
    }
    return position;
  }

  /** Reads the newest ids on first use, which may be by a neighbour's scan. */
  private RecentIds recent() {
    if (recent == null) {
      // Fixed first, so that no change lies between the newest ids and the position.
      position();
      ChangeFeed.Step<ChangeFeed.Change> newest = changes.newest();
      List<String> ids = comparableIds(Lists.reverse(newest.items()));
      uncompared = db.isReplicated() ? List.of() : ids;
      recent = new RecentIds(newest.isLast());
      ids.forEach(recent::add);
    }
    return recent;
  }

  private static List<String> comparableIds(List<ChangeFeed.Change> written) {
    return written.stream()
        .filter(it -> !it.deleted() && !DocumentIds.isOfTime(it.id()))
        .map(ChangeFeed.Change::id)
        .toList();
  }

  /**
   * Of two copies, the one that is read second finds the other among its database's recent ids.
   * Only a busy database can outrun those, and only an ended one gets its copy that much later.
   */
  private void compare(List<String> ids, List<RepeatScan> neighbours, boolean ended) {
    CouchException failure = null;
    for (RepeatScan other : ids.isEmpty() ? List.<RepeatScan>of() : neighbours) {
      try {
        compare(ids, other, ended);
      } catch (CouchException e) {
        // One neighbour that fails must not keep the repeats in the others. A timeout ends the
        // step, since each neighbour could take as long.
        if (e.isTimeout()) {
          throw e;
        } else if (!e.isMissingDatabase()) {
          errors.report(e);
          failure = e;
        }
      }
    }
    if (failure != null) {
      throw failure;
    }
  }

  private void compare(List<String> ids, RepeatScan other, boolean ended) {
    RecentIds known = other.recent();
    List<String> likely =
        known.isWhole() || !ended
            ? known.likelyAmong(ids)
            : other.db.bulkWrites().likelyHeld(ids, BoundaryRepeats.TIMEOUT);
    BoundaryRepeats.deleteAmong(likely, side, other.side, list.get(), clock.instant());
  }
}
