package io.amqprelay.store.erase;

import static io.amqprelay.client.couch.AdminRequests.escape;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.couch.AdminRequests;
import java.util.ArrayList;
import java.util.List;

/**
 * One node's file of one shard. A request to the database is answered by whichever copies are
 * quickest, so only a request to each copy shows that all of them are done.
 *
 * @param name such as {@code shards/00000000-7fffffff/amqp-messages.1798319762}
 */
record ShardCopy(String node, String name) {
  static List<ShardCopy> allOf(String db, AdminRequests couch) {
    JsonNode layout = couch.get("/_node/_local/_dbs/" + escape(db));
    StringBuilder suffix = new StringBuilder();
    layout.path("shard_suffix").forEach(code -> suffix.append((char) code.asInt()));
    List<ShardCopy> copies = new ArrayList<>();
    layout
        .required("by_range")
        .forEachEntry(
            (range, nodes) -> {
              String name = "shards/" + range + "/" + db + suffix;
              nodes.forEach(node -> copies.add(new ShardCopy(node.asText(), name)));
            });
    return copies;
  }

  static boolean areReplicated(List<ShardCopy> copies) {
    return copies.stream().map(ShardCopy::name).distinct().count() < copies.size();
  }

  /** It has most of a database's routes, but not those of views. */
  String path() {
    return "/_node/" + escape(node) + "/" + escape(name);
  }

  @Override
  public String toString() {
    return name + " on " + node;
  }
}
