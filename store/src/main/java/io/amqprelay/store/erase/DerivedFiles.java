package io.amqprelay.store.erase;

import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.RelayClock;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.AdminRequests;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.json.Json;
import java.time.Duration;
import java.util.List;

/**
 * Has CouchDB write the files of an index or a log of states anew, without deleted documents and
 * earlier revisions.
 */
record DerivedFiles(Database db, AdminRequests couch, RelayClock clock) {
  private static final Duration COPY_LAG = Duration.ofMinutes(2);

  /** Twice, since the first compaction may be one that CouchDB resumes. */
  void compact() {
    List<ShardCopy> copies = ShardCopy.allOf(db.name(), couch);
    Compaction compaction = new Compaction(couch, copies, clock);
    if (copies.size() > 1) {
      awaitCopies(copies, compaction);
    }
    compaction.run();
    compaction.run();
  }

  /** A copy outside a write's quorum may still have a revision that the others have dropped. */
  private void awaitCopies(List<ShardCopy> copies, Compaction compaction) {
    Deadline giveUp = clock.in(COPY_LAG);
    compaction.waitWhile(
        () -> {
          if (copies.stream()
                  .map(copy -> couch.get(copy.path() + "/_all_docs").path("rows"))
                  .distinct()
                  .count()
              == 1) {
            return false;
          } else if (giveUp.passed()) {
            throw new ServerException("the copies of " + db.name() + " do not come to agree");
          }
          couch.post("/" + AdminRequests.escape(db.name()) + "/_sync_shards", Json.object());
          return true;
        });
  }
}
