package io.amqprelay.store.index;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.RelayClock;
import io.amqprelay.client.connect.ErrorState;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.store.IndexStatus;
import io.amqprelay.store.changes.ChangeFeed;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides when one database's index is looked at, written and built again. One thread at a time
 * runs its rounds; any thread may ask for its status.
 */
public final class IndexSchedule {
  private static final Logger log = LoggerFactory.getLogger(IndexSchedule.class);

  /** Each save rewrites the head, and a query reads fewer changes than this in no time. */
  private static final int WORTH_A_SAVE = 100;

  private static final Duration BETWEEN_SMALL_SAVES = Duration.ofSeconds(15);
  private static final Duration BETWEEN_CHECKS = Duration.ofSeconds(5);
  private static final Duration AFTER_REFUSAL = Duration.ofSeconds(30);

  /** How long, and for how many changes, a backlog may put off the indexing. */
  private static final Duration MAX_DELAY = Duration.ofMinutes(2);

  private static final int MAX_PUT_OFF = 150_000;

  /** By then a cluster's copies agree, and an erasure has told the index of its purge. */
  private static final Duration MISMATCH_TOLERATED = Duration.ofSeconds(15);

  /** A query that started before a block was replaced may still read the old one. */
  private static final Duration UNUSED_KEPT = Duration.ofMinutes(5);

  private final DatabaseIndex index;
  private final RelayClock clock;
  private final ErrorState errors;
  private final String name;
  private Deadline nextTry;
  private Deadline nextCheck;
  private Deadline nextSmallSave;
  private Deadline latestSave;
  private @Nullable Deadline mismatchEnds;
  private @Nullable Deadline unusedDue;
  private boolean catchingUp;
  private volatile @Nullable IndexStatus status;

  public IndexSchedule(DatabaseIndex index, RelayClock clock) {
    this.index = index;
    this.clock = clock;
    name = index.messages().name();
    errors = new ErrorState("the index of " + name);
    nextTry = clock.in(Duration.ZERO);
    nextCheck = nextTry;
    nextSmallSave = nextTry;
    latestSave = clock.in(MAX_DELAY);
  }

  /** Null while the message database is not known to exist. */
  public @Nullable IndexStatus status() {
    return status;
  }

  /** Whether the saved index lacked nothing at the last round. */
  public boolean isCurrent() {
    IndexStatus now = status;
    return now != null
        && now.state() == IndexStatus.State.READY
        && Long.valueOf(0).equals(now.behind())
        && mismatchEnds == null;
  }

  /** In place of a round, where the index would be one of the databases that hold messages. */
  public void noteNameTaken() {
    refused(
        index.database().name()
            + " is in the config document, so it cannot be the index; rename one");
  }

  /**
   * What a round goes by.
   *
   * @param changed whether the database has changed since the last round
   * @param draining whether a backlog is being stored
   * @param ended whether the database expects no more messages
   */
  public record Situation(boolean leader, boolean changed, boolean draining, boolean ended) {}

  /** Does what is due, and returns whether more is due at once. Only the leader writes. */
  public boolean round(Situation now) {
    if (!nextTry.passed()
        || (isCurrent() && !now.changed && !nextCheck.passed() && !index.isSuspect())) {
      return false;
    }
    try {
      catchingUp = work(now);
      mismatchEnds = null;
      errors.clear();
    } catch (RuntimeException e) {
      catchingUp = false;
      index.forget();
      nextCheck = clock.in(Duration.ZERO);
      failed(e, now);
    }
    return catchingUp;
  }

  private boolean work(Situation now) {
    boolean checks = nextCheck.passed() || index.isSuspect();
    IndexHead head = index.saved().head();
    IndexSource source = IndexSource.read(index.messages());
    String misfit = head == null ? null : source.misfit(head);
    if (now.leader && (head == null || misfit != null)) {
      // A cluster's copy of the mark may lag.
      if (misfit != null
          && source.replicated()
          && head != null
          && head.version() == IndexHead.VERSION) {
        throw new IndexMismatchException(misfit);
      }
      rebuild(misfit);
      return true;
    }
    boolean fits = head != null && misfit == null;
    long behind = index.behind(head != null && fits ? head.position() : ChangeFeed.START, source);
    boolean built = head != null && fits && head.built();
    status =
        new IndexStatus(
            name, built ? IndexStatus.State.READY : IndexStatus.State.BUILDING, behind, null);
    if (checks) {
      index.clearSuspicion();
      nextCheck = clock.in(BETWEEN_CHECKS);
    }
    if (!now.leader || head == null) {
      return false;
    } else if (source.purges() > head.purges()) {
      throw new IndexMismatchException("documents have been purged");
    }
    if (checks) {
      check();
    }
    return isDue(now, built, behind) && advance();
  }

  private void check() {
    IndexState state = state();
    JsonNode info = index.database().queries().info();
    if (info.path("doc_count").asLong() <= state.head().blocks()) {
      throw new IndexMismatchException("one of its documents is missing");
    }
    index.database().copyRightsFrom(index.messages());
    if (info.path("doc_count").asLong() <= state.head().blocks() + state.lists().size() + 1) {
      unusedDue = null;
    } else if (unusedDue == null) {
      unusedDue = clock.in(UNUSED_KEPT);
    } else if (unusedDue.passed()) {
      unusedDue = null;
      index.deleteUnused(state);
    }
  }

  private boolean isDue(Situation now, boolean built, long behind) {
    if (built && now.draining && behind < MAX_PUT_OFF && !latestSave.passed()) {
      return false;
    }
    latestSave = clock.in(MAX_DELAY);
    return !built
        || catchingUp
        || behind >= WORTH_A_SAVE
        || (behind > 0 && (now.ended || nextSmallSave.passed()));
  }

  private boolean advance() {
    DatabaseIndex.Progress progress = index.advance(state());
    nextSmallSave = clock.in(BETWEEN_SMALL_SAVES);
    IndexHead head = progress.state().head();
    status =
        new IndexStatus(
            name,
            head.built() ? IndexStatus.State.READY : IndexStatus.State.BUILDING,
            ChangeFeed.countAfter(index.messages(), head.position()),
            null);
    return !progress.isAtEnd();
  }

  private IndexState state() {
    IndexSnapshot snapshot = index.snapshot(null);
    if (snapshot.state == null) {
      throw new IndexMismatchException(requireNonNull(snapshot.absence()));
    }
    return snapshot.state;
  }

  /** The reason is null where there is no head. */
  private void rebuild(@Nullable String reason) {
    index.drop();
    if (reason != null) {
      log.info("building the index of {} again: {}", name, reason);
    }
    index.saved().create();
  }

  /** An outage is the writers' to report, and a conflict is another writer's save. */
  private void failed(RuntimeException failure, Situation now) {
    String cause = String.valueOf(failure.getMessage());
    log.debug("indexing {} failed", name, failure);
    if (failure instanceof IndexMismatchException) {
      mismatched(cause, now);
      return;
    } else if (failure instanceof CouchException e) {
      if (e.isMissingDatabase() || e.isConflict()) {
        status = e.isConflict() ? status : null;
        return;
      } else if (e.needsAdmin()) {
        refused(
            "only a CouchDB server admin may create or rebuild %s, or change its rights; run a relay once as one"
                .formatted(index.database().name()));
        return;
      } else if (e.status() == 403 || e.status() == 413) {
        errors.report(e);
      }
    } else if (failure instanceof ConfigException) {
      refused(cause);
    } else {
      errors.report(failure);
    }
    status = new IndexStatus(name, IndexStatus.State.FAILED, null, cause);
  }

  private void mismatched(String cause, Situation now) {
    if (mismatchEnds == null) {
      mismatchEnds = clock.in(MISMATCH_TOLERATED);
    } else if (mismatchEnds.passed() && now.leader) {
      try {
        rebuild(cause);
        mismatchEnds = null;
      } catch (RuntimeException e) {
        failed(e, new Situation(false, false, false, false));
      }
    }
  }

  private void refused(String cause) {
    errors.report(cause);
    nextTry = clock.in(AFTER_REFUSAL);
    status = new IndexStatus(name, IndexStatus.State.FAILED, null, cause);
  }
}
