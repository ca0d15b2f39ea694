package io.amqprelay.relay.write;

import io.amqprelay.relay.concurrent.Deadline;
import io.amqprelay.relay.couch.CouchException;
import io.amqprelay.relay.couch.Database;
import io.amqprelay.relay.read.FeedView;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A database that the relay writes to, and its feed view if it has one. Thread-safe. */
final class DatabaseSetup {
  private static final Logger log = LoggerFactory.getLogger(DatabaseSetup.class);

  /** Batches this large mean a backlog, and indexing would slow its draining by more than half. */
  private static final int BUSY_BATCH = 100;

  private static final Duration LULL = Duration.ofMillis(300);

  /** How far a backlog that never ends may leave the index behind. */
  private static final Duration LONGEST_COLD = Duration.ofMinutes(2);

  private final Database db;
  private final boolean hasFeeds;
  private final AtomicBoolean warming = new AtomicBoolean();
  private volatile boolean prepared;
  private volatile boolean indexed;
  private volatile @Nullable Deadline mustWarm;
  private volatile Deadline lull = Deadline.now();

  DatabaseSetup(Database db, boolean hasFeeds) {
    this.db = db;
    this.hasFeeds = hasFeeds;
  }

  Database db() {
    return db;
  }

  /** Creates what is missing, unless that was done. */
  void prepare() {
    if (!prepared) {
      db.create();
      indexed = hasFeeds && ensureView();
      prepared = true;
    }
  }

  /** Notes that the database has gone. */
  void forget() {
    prepared = false;
  }

  private boolean ensureView() {
    try {
      FeedView.ensure(db);
      return true;
    } catch (CouchException e) {
      if (!e.isDenied() || !e.reason().contains("admin")) {
        throw e;
      }
      log.warn(
          "database {}: storing without feeds, since only its admin may write _design/feeds;"
              + " run a relay once as one",
          db.name());
      return false;
    }
  }

  void wrote(int documents) {
    if (documents >= BUSY_BATCH) {
      lull = Deadline.in(LULL);
    }
    if (documents > 0 && mustWarm == null) {
      mustWarm = Deadline.in(LONGEST_COLD);
    }
  }

  /** Has CouchDB index what was written, unless a backlog is being drained. */
  void keepWarm(boolean idle, Executor threads) {
    Deadline latest = mustWarm;
    if (indexed
        && latest != null
        && ((idle && lull.passed()) || latest.passed())
        && warming.compareAndSet(false, true)) {
      mustWarm = null;
      threads.execute(this::warm);
    }
  }

  private void warm() {
    try {
      try {
        FeedView.warm(db);
      } catch (CouchException e) {
        // Somebody has deleted the view, or made the database anew without it.
        indexed = !e.isMissing() || ensureView();
      }
    } catch (CouchException e) {
      log.debug("cannot index {}; its next write reports the cause", db.name(), e);
    } finally {
      warming.set(false);
    }
  }
}
