package io.amqprelay.store.erase;

import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.AdminRequests;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.json.Json;
import java.time.Duration;
import java.util.List;

/**
 * Has CouchDB write an index's files anew, without the blocks that were deleted and the earlier
 * heads.
 */
record IndexFiles(Database index, AdminRequests couch) {
  private static final Duration COPY_LAG = Duration.ofMinutes(2);

  /** Twice, since the first compaction may be one that CouchDB resumes. */
  void compact() {
    List<ShardCopy> copies = ShardCopy.allOf(index.name(), couch);
    if (copies.size() > 1) {
      awaitCopies(copies);
    }
    Compaction compaction = new Compaction(couch, copies);
    compaction.run();
    compaction.run();
  }

  /**
   * A copy outside a write's quorum may still have a block or a head that the others have dropped.
   */
  private void awaitCopies(List<ShardCopy> copies) {
    Deadline giveUp = Deadline.in(COPY_LAG);
    Compaction.waitWhile(
        () -> {
          if (copies.stream()
                  .map(copy -> couch.get(copy.path() + "/_all_docs").path("rows"))
                  .distinct()
                  .count()
              == 1) {
            return false;
          } else if (giveUp.passed()) {
            throw new ServerException("the copies of " + index.name() + " do not come to agree");
          }
          couch.post("/" + AdminRequests.escape(index.name()) + "/_sync_shards", Json.object());
          return true;
        });
  }
}
