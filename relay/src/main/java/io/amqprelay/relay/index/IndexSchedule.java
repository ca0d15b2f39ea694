package io.amqprelay.relay.index;

import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.connect.ErrorState;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.json.ConfigException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides when one database's index is looked at, written and warmed. The indexer's thread owns it;
 * any thread may ask for its status.
 */
final class IndexSchedule {
  private static final Logger log = LoggerFactory.getLogger(IndexSchedule.class);

  /** Each step rewrites the head, and a query reads fewer changes than this in no time. */
  private static final int WORTH_A_STEP = 100;

  private static final Duration BETWEEN_SMALL_STEPS = Duration.ofSeconds(15);
  private static final Duration BETWEEN_READS = Duration.ofSeconds(3);
  private static final Duration REST = Duration.ofSeconds(30);
  private static final Duration AFTER_REFUSAL = Duration.ofSeconds(30);

  /** How long a backlog may put off the indexing, or the warming of the views. */
  private static final Duration MAX_DELAY = Duration.ofMinutes(2);

  /** A copy of the index that lags has caught up by then. */
  private static final Duration MISMATCH_TOLERATED = Duration.ofSeconds(30);

  /** One of each design document but that of {@code BY_FEED}, which each new segment warms. */
  private static final List<IndexView> OTHER_VIEWS =
      List.of(
          IndexView.BY_PREFIX, IndexView.BY_MESSAGE_ID, IndexView.COUNTS, IndexView.BY_DOCUMENT);

  private final Database messages;
  private final IndexDatabase index;
  private final IndexWriter writer;
  private final RecentWrites recent;
  private final ErrorState errors;
  private @Nullable IndexHead head;
  private boolean replicated;
  private boolean catchingUp;
  private long warmedChecksum;
  private Deadline nextTry = Deadline.now();
  private Deadline nextRead = Deadline.now();
  private Deadline nextSmallStep = Deadline.now();
  private Deadline nextVerify = Deadline.now();
  private Deadline latestStep = Deadline.in(MAX_DELAY);
  private Deadline latestWarming = Deadline.in(MAX_DELAY);
  private @Nullable Deadline mismatchEnds;
  private volatile @Nullable IndexStatus status;
  private volatile boolean busy;

  IndexSchedule(Database messages, RecentWrites recent) {
    this.messages = messages;
    this.recent = recent;
    index = new IndexDatabase(messages);
    writer = new IndexWriter(messages, index, recent);
    errors = new ErrorState("the index of " + messages.name());
  }

  /** Null while the message database is not known to exist. */
  @Nullable IndexStatus status() {
    return status;
  }

  /** Whether it has a step or more to do. */
  boolean isBusy() {
    return busy;
  }

  /** For a database that is seldom written: an index that lacks nothing is left for a while. */
  void restIfDone() {
    IndexStatus now = status;
    boolean done =
        now == null
            || (now.state() == IndexStatus.State.READY && Long.valueOf(0).equals(now.behind()));
    if (done && nextTry.passed()) {
      nextTry = Deadline.in(REST);
    }
  }

  /** In place of a round, where the index would be one of the databases that hold messages. */
  void noteNameTaken() {
    String cause =
        index.db().name() + " is in the config document, so it cannot be the index; rename one";
    errors.report(cause);
    busy = false;
    status = new IndexStatus(messages.name(), IndexStatus.State.FAILED, null, cause);
  }

  /** Does what is due, and returns whether more is due at once. Only the leader writes. */
  boolean round(boolean leader) {
    if (!nextTry.passed()) {
      return false;
    }
    try {
      boolean more = work(leader);
      errors.clear();
      return more;
    } catch (RuntimeException e) {
      head = null;
      busy = false;
      // So that the next round meets a mismatch again, if it lasts.
      catchingUp = false;
      nextVerify = Deadline.now();
      failed(e);
      return false;
    }
  }

  private boolean work(boolean leader) {
    IndexHead known = head;
    if (known == null || nextRead.passed()) {
      known = read(leader);
    }
    head = known;
    long behind =
        ChangeReader.countAfter(messages, known == null ? IndexHead.START : known.checkpoint());
    boolean built = known != null && known.built();
    publish(built, behind);
    busy = leader && behind >= WORTH_A_STEP;
    if (!leader || known == null) {
      return false;
    }
    try {
      return advance(known, behind);
    } catch (IndexMismatchException e) {
      if (mismatchEnds == null) {
        mismatchEnds = Deadline.in(replicated ? MISMATCH_TOLERATED : Duration.ZERO);
      } else if (mismatchEnds.passed()) {
        mismatchEnds = null;
        writer.discard(String.valueOf(e.getMessage()));
      }
      throw e;
    }
  }

  private @Nullable IndexHead read(boolean leader) {
    IndexHead found = index.head();
    IndexSource source = IndexSource.read(messages);
    replicated = source.replicated();
    nextRead = Deadline.in(BETWEEN_READS);
    if (!leader) {
      return found != null && source.isSourceOf(found) ? found : null;
    }
    String outdated = found == null ? null : IndexWriter.outdated(found, source);
    if (outdated != null) {
      writer.discard(outdated);
    }
    return found == null || outdated != null ? writer.create() : found;
  }

  private boolean advance(IndexHead from, long behind) {
    if (from.built() && !catchingUp && recent.canWait(behind) && !latestStep.passed()) {
      return false;
    }
    latestStep = Deadline.in(MAX_DELAY);
    if (nextVerify.passed() && !catchingUp) {
      index.restoreViews();
      index.verify(from);
      nextVerify = Deadline.in(BETWEEN_SMALL_STEPS);
    }
    IndexHead reached = from;
    boolean due = behind >= WORTH_A_STEP || (behind > 0 && nextSmallStep.passed());
    catchingUp = false;
    if (due || !from.built()) {
      IndexWriter.Progress progress = writer.step(from, replicated);
      reached = progress.head();
      head = reached;
      catchingUp = !progress.isAtEnd();
      nextSmallStep = Deadline.in(BETWEEN_SMALL_STEPS);
      publish(reached.built(), Math.max(0, behind - progress.rows()));
    }
    mismatchEnds = null;
    boolean isQuiet = !catchingUp && !recent.isInBacklog();
    if (reached.checksum() != warmedChecksum && (isQuiet || latestWarming.passed())) {
      // Waits for the feeds, so that the other views do not take CouchDB's time from them.
      index.verify(reached);
      OTHER_VIEWS.forEach(index::warm);
      warmedChecksum = reached.checksum();
    }
    if (reached.checksum() == warmedChecksum) {
      latestWarming = Deadline.in(MAX_DELAY);
    }
    return catchingUp;
  }

  private void publish(boolean built, long behind) {
    IndexStatus.State state = built ? IndexStatus.State.READY : IndexStatus.State.BUILDING;
    status = new IndexStatus(messages.name(), state, behind, null);
  }

  /** An outage is the writers' to report, and a conflict is another leader's write. */
  private void failed(RuntimeException failure) {
    String cause = String.valueOf(failure.getMessage());
    log.debug("indexing {} failed", messages.name(), failure);
    if (failure instanceof CouchException e) {
      if (e.isMissingDatabase() || e.isConflict()) {
        status = e.isConflict() ? status : null;
        return;
      } else if (e.isDenied() && e.reason().contains("admin")) {
        cause =
            "only a CouchDB server admin may create or rebuild %s; run a relay once as one"
                .formatted(index.db().name());
        refused(cause);
      } else if (e.status() == 403 || e.status() == 413) {
        errors.report(e);
      }
    } else if (failure instanceof ConfigException) {
      refused(cause);
    } else if (!(failure instanceof IndexMismatchException)) {
      errors.report(failure);
    }
    status = new IndexStatus(messages.name(), IndexStatus.State.FAILED, null, cause);
  }

  private void refused(String cause) {
    errors.report(cause);
    nextTry = Deadline.in(AFTER_REFUSAL);
  }
}
