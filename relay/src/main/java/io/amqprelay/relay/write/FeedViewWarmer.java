package io.amqprelay.relay.write;

import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.relay.read.FeedView;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Creates a message database's feed view, and has CouchDB index new documents between bursts, so
 * that a reader does not wait for that, unless the view is to be lazy. Thread-safe.
 */
final class FeedViewWarmer implements RelayObserver {
  private static final Logger log = LoggerFactory.getLogger(FeedViewWarmer.class);

  /** Batches this large mean a backlog, and indexing would slow its draining by more than half. */
  private static final int BACKLOG_BATCH = 100;

  private static final Duration QUIET_AFTER_BACKLOG = Duration.ofMillis(300);

  /** How far a backlog that never ends may leave the index behind. */
  private static final Duration MAX_DELAY = Duration.ofMinutes(2);

  /** Without writes of its own, for those of a replication or another program. */
  private static final Duration BETWEEN_IDLE_UPDATES = Duration.ofMinutes(1);

  private final Database db;
  private final RelayObserver observer;
  private final AtomicBoolean warming = new AtomicBoolean();
  private volatile boolean hasView;
  private volatile @Nullable Deadline due;
  private volatile Deadline quiet = Deadline.now();
  private volatile Deadline nextIdleUpdate = Deadline.in(BETWEEN_IDLE_UPDATES);
  private volatile boolean wasLazy;

  /** It hears of each write to the database, and passes that on to the observer. */
  FeedViewWarmer(Database db, RelayObserver observer) {
    this.db = db;
    this.observer = observer;
  }

  /** For a period, which has its view from the plain database. */
  static FeedViewWarmer ofCopiedView(Database db, RelayObserver observer) {
    FeedViewWarmer warmer = new FeedViewWarmer(db, observer);
    warmer.hasView = true;
    return warmer;
  }

  String database() {
    return db.name();
  }

  void createView() {
    try {
      FeedView.ensure(db);
      hasView = true;
    } catch (CouchException e) {
      if (!e.isDenied() || !e.reason().contains("admin")) {
        throw e;
      }
      hasView = false;
      log.warn(
          "database {}: storing without feeds, since only its admin may write _design/feeds;"
              + " run a relay once as one",
          db.name());
    }
  }

  @Override
  public void wrote(int documents, Duration latency) {
    if (documents >= BACKLOG_BATCH) {
      quiet = Deadline.in(QUIET_AFTER_BACKLOG);
    }
    if (due == null) {
      due = Deadline.in(MAX_DELAY);
    }
    observer.wrote(documents, latency);
  }

  void updateIfDue(boolean idle, boolean lazy, Executor executor) {
    Deadline latest = due;
    boolean afterWrites = !lazy && latest != null && ((idle && quiet.passed()) || latest.passed());
    boolean otherwise = lazy != wasLazy || (idle && quiet.passed() && nextIdleUpdate.passed());
    if (hasView && (afterWrites || otherwise) && warming.compareAndSet(false, true)) {
      due = null;
      wasLazy = lazy;
      nextIdleUpdate = Deadline.in(BETWEEN_IDLE_UPDATES);
      executor.execute(() -> update(lazy));
    }
  }

  private void update(boolean lazy) {
    try {
      if (lazy) {
        createView();
        FeedView.stopAutomaticUpdates(db);
      } else {
        warm();
      }
    } catch (CouchException e) {
      if (e.isDenied() && e.reason().contains("admin")) {
        hasView = false;
        log.warn(
            "database {}: feed-view is lazy, but only its admin may keep CouchDB from building"
                + " _design/feeds; run a relay once as one",
            db.name());
      }
      log.debug("cannot index {}; its next write reports the cause", db.name(), e);
    } finally {
      warming.set(false);
    }
  }

  private void warm() {
    try {
      FeedView.warm(db);
    } catch (CouchException e) {
      if (e.isMissing()) {
        createView();
      }
    }
  }
}
