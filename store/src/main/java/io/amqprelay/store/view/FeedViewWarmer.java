package io.amqprelay.store.view;

import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.RelayClock;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has CouchDB build one database's feed view between bursts, so that a reader does not wait for
 * that, unless the view is to be lazy. Not thread-safe.
 */
public final class FeedViewWarmer {
  private static final Logger log = LoggerFactory.getLogger(FeedViewWarmer.class);

  /** How far a backlog that never ends may leave the view behind. */
  private static final Duration MAX_DELAY = Duration.ofMinutes(2);

  private final Database db;
  private final RelayClock clock;
  private @Nullable Deadline due;
  private boolean isLazy;
  private boolean hasTriedToRestore;

  public FeedViewWarmer(Database db, RelayClock clock) {
    this.db = db;
    this.clock = clock;
  }

  public boolean isDone() {
    return due == null;
  }

  /**
   * Does what is due.
   *
   * @param busy whether storing or indexing needs CouchDB's time
   * @param isWrittenTo whether this relay stores in the database, and so puts back a view that was
   *     deleted
   */
  public void round(boolean changed, boolean busy, boolean lazy, boolean isWrittenTo) {
    if ((changed || lazy != isLazy) && due == null) {
      due = clock.in(MAX_DELAY);
    }
    if (due == null || (busy && !due.passed())) {
      return;
    }
    try {
      if (!lazy) {
        db.queries().refresh(FeedView.BY_FEED);
        hasTriedToRestore = false;
      } else if (!isLazy) {
        FeedView.stopAutomaticUpdates(db);
      }
    } catch (CouchException e) {
      if (e.needsAdmin()) {
        log.warn(
            "database {}: feed-view is lazy, but only its admin may keep CouchDB from building _design/feeds; run a relay once as one",
            db.name());
      } else if (!e.isMissing()) {
        throw e;
      } else if (isWrittenTo && !hasTriedToRestore) {
        hasTriedToRestore = true;
        FeedView.ensure(db);
        return;
      }
    }
    isLazy = lazy;
    due = null;
  }
}
