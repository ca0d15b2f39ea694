package io.amqprelay.harness;

import static io.amqprelay.harness.PlainCouchClient.escape;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.List;

/** Each CouchDB node's own copy of a database, which a read through the cluster does not show. */
public record CouchCopies(Cluster cluster, String db) {
  /** How many documents a node holds itself, design documents and deleted ones included. */
  public long count(int node) {
    var couch = cluster.couch(node);
    JsonNode layout = couch.get("_node/_local/_dbs/" + escape(db));
    var suffix = new StringBuilder();
    layout.get("shard_suffix").forEach(code -> suffix.append((char) code.asInt()));
    long count = 0;
    for (var range : layout.get("by_range").properties()) {
      var shard = "_node/_local/" + escape("shards/" + range.getKey() + "/" + db + suffix);
      JsonNode info = couch.get(shard);
      count += info.get("doc_count").asLong() + info.get("doc_del_count").asLong();
    }
    return count;
  }

  /**
   * Waits until all three nodes hold equally many documents, for as long as that makes progress.
   * Nothing should be writing.
   */
  public void awaitEqualCounts() {
    List<Long> counts = List.of();
    while (counts.stream().distinct().count() != 1) {
      List<Long> before = counts;
      counts =
          await("equal copies of " + db)
              .atMost(Duration.ofMinutes(3))
              .pollInterval(Duration.ofMillis(200))
              .pollDelay(Duration.ofMillis(before.isEmpty() ? 0 : 200))
              .ignoreExceptions()
              .until(this::counts, now -> !now.equals(before));
    }
  }

  private List<Long> counts() {
    return Cluster.NODES.stream().map(this::count).toList();
  }
}
