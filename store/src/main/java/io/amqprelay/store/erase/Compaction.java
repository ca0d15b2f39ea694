package io.amqprelay.store.erase;

import io.amqprelay.client.concurrent.RelayClock;
import io.amqprelay.client.concurrent.Sleeper;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.AdminRequests;
import io.amqprelay.message.json.Json;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;

/** Compacts the data files of a database's copies, and waits for that. */
record Compaction(AdminRequests couch, List<ShardCopy> copies, RelayClock clock) {
  private static final Duration BETWEEN_POLLS = Duration.ofMillis(200);

  /** CouchDB ignores the request while a compaction runs, and reports no failure of one. */
  void run() {
    waitWhile(this::isRunning);
    Map<ShardCopy, Long> updates = read("update_seq");
    copies.forEach(copy -> couch.post(copy.path() + "/_compact", Json.object()));
    waitWhile(this::isRunning);
    Map<ShardCopy, Long> compacted = read("compacted_seq");
    updates.forEach(
        (copy, seq) -> {
          if (compacted.getOrDefault(copy, 0L) < seq) {
            throw new ServerException("the compaction of " + copy + " failed; see that node's log");
          }
        });
  }

  private boolean isRunning() {
    return copies.stream().anyMatch(it -> couch.get(it.path()).path("compact_running").asBoolean());
  }

  /** A number of each copy's description. */
  Map<ShardCopy, Long> read(String field) {
    Map<ShardCopy, Long> values = new HashMap<>();
    copies.forEach(copy -> values.put(copy, couch.get(copy.path()).required(field).asLong()));
    return values;
  }

  void waitWhile(BooleanSupplier condition) {
    while (condition.getAsBoolean()) {
      pause();
    }
  }

  void pause() {
    clock.sleep(new Sleeper(), BETWEEN_POLLS);
  }
}
