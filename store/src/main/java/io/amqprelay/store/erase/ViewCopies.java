package io.amqprelay.store.erase;

import com.google.common.collect.Iterables;
import io.amqprelay.client.couch.Database;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Purges documents from a replicated database's views a second time. A copy of a view keeps purged
 * rows if its compaction starts between the purge and its update, and a query cannot choose the
 * copy that it reads. A copy that has just been compacted gives CouchDB no cause to do that again.
 * Not thread-safe.
 */
final class ViewCopies {
  /** Bounds the memory. */
  private static final int MOST_IDS = 100_000;

  private static final int LOOKED_UP = 5_000;

  private final Database db;
  private final Purges purges;
  private final Runnable settleViews;
  private final Set<String> purged = new HashSet<>();

  /** For {@code settleViews}, see {@link FileRewrite#settleViews}. */
  ViewCopies(Database db, Purges purges, Runnable settleViews) {
    this.db = db;
    this.purges = purges;
    this.settleViews = settleViews;
  }

  void notePurged(List<ErasureScan.Finding> findings) {
    findings.stream().filter(it -> !it.revisions().isEmpty()).forEach(it -> purged.add(it.id()));
    if (purged.size() >= MOST_IDS) {
      purgeAgain();
    }
  }

  /** Leaves out a document that still has a revision, which would lose its rows. */
  void purgeAgain() {
    if (!purged.isEmpty()) {
      settleViews.run();
      Iterables.partition(purged, LOOKED_UP)
          .forEach(ids -> purges.purgeFromViews(db.bulkWrites().unknown(ids)));
      purged.clear();
    }
  }
}
