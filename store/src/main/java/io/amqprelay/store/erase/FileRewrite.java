package io.amqprelay.store.erase;

import static io.amqprelay.client.couch.AdminRequests.escape;

import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.RelayClock;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.AdminRequests;
import io.amqprelay.message.json.Json;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Has CouchDB write one database's data and view files anew, without what has been purged and
 * without the history of that. It may be repeated from its start at any time.
 */
final class FileRewrite {

  private static final Duration BETWEEN_REMINDERS = Duration.ofSeconds(5);
  private static final Duration WITHOUT_PROGRESS = Duration.ofMinutes(2);

  private final String db;
  private final AdminRequests couch;
  private final List<ShardCopy> copies;
  private final Purges purges;
  private final ViewFiles views;
  private final Compaction compaction;
  private final RelayClock clock;

  FileRewrite(
      String db,
      AdminRequests couch,
      List<ShardCopy> copies,
      Purges purges,
      ViewFiles views,
      RelayClock clock) {
    this.clock = clock;
    this.db = db;
    this.couch = couch;
    this.copies = copies;
    this.purges = purges;
    this.views = views;
    compaction = new Compaction(couch, copies, clock);
  }

  void run(Consumer<String> step) {
    step.accept("updating the views and copies of " + db);
    spreadPurges();
    // CouchDB resumes an interrupted compaction, whose file may hold the messages already. Only the
    // compaction after this one is sure to start with an empty file.
    step.accept("compacting " + db + ", 1 of 2");
    compaction.run();
    // A view notes its checkpoint as an update starts. So this second round shows that the update
    // of the first has ended.
    spreadPurges();
    Map<ShardCopy, Long> purged = compaction.read("purge_seq");

    step.accept("compacting " + db + ", 2 of 2, and its views");
    compaction.waitWhile(views::areCompacting);
    views.startCompaction();
    purges.keepOnlyLast();
    compaction.run();
    compaction.waitWhile(views::areCompacting);
    if (!compaction.read("purge_seq").equals(purged)) {
      throw new ServerException("something else purged documents of " + db + " meanwhile");
    }
  }

  /** Waits until each copy of each view has read the purges so far, and none is being compacted. */
  void settleViews() {
    spreadPurges();
    compaction.waitWhile(views::areCompacting);
  }

  /** Ends each history with an entry that names no message, and waits until all have read it. */
  private void spreadPurges() {
    Map<ShardCopy, Long> before = compaction.read("purge_seq");
    purges.purgeNothing();
    Map<ShardCopy, Long> targets = new HashMap<>();
    before.forEach((copy, seq) -> targets.put(copy, seq + 1));
    if (compaction.read("purge_seq").entrySet().stream()
        .anyMatch(now -> now.getValue().equals(before.get(now.getKey())))) {
      throw new ServerException("a copy of " + db + " did not take a purge");
    }
    PurgeCheckpoints checkpoints = new PurgeCheckpoints(couch, copies, views.checkpointIds());
    Deadline giveUp = clock.in(WITHOUT_PROGRESS);
    Deadline reminder = clock.in(BETWEEN_REMINDERS);
    while (true) {
      views.startUpdate();
      couch.post("/" + escape(db) + "/_sync_shards", Json.object());
      compaction.pause();
      String lagging = lagging(checkpoints, targets).orElse(null);
      if (lagging == null) {
        return;
      } else if (views.areUpdating()) {
        giveUp = clock.in(WITHOUT_PROGRESS);
      } else if (giveUp.passed()) {
        throw new ServerException(lagging + " does not move on, so CouchDB keeps the purged ids");
      } else if (reminder.passed() && lagging.startsWith(PurgeCheckpoints.OF_VIEW)) {
        // A view whose file was started after the last purge moves its checkpoint only at the next.
        purges.purgeNothing();
        reminder = clock.in(BETWEEN_REMINDERS);
      }
    }
  }

  private Optional<String> lagging(PurgeCheckpoints checkpoints, Map<ShardCopy, Long> targets) {
    return targets.entrySet().stream()
        .flatMap(
            target ->
                checkpoints
                    .lagging(target.getKey(), target.getValue())
                    .map(id -> id + " of " + target.getKey())
                    .stream())
        .findFirst();
  }
}
