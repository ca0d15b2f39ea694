package io.amqprelay.store.erase;

import static io.amqprelay.client.couch.AdminRequests.escape;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.couch.AdminRequests;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The local documents in which each view, and each other copy of a shard, notes how far it has read
 * a copy's purge history. Compaction keeps the history from the least of them on.
 */
final class PurgeCheckpoints {
  static final String OF_VIEW = "_local/purge-mrview-";
  private static final String OF_COPY = "_local/purge-mem3-";

  private final AdminRequests couch;
  private final List<String> ofViews;
  private final Map<ShardCopy, String> uuids = new HashMap<>();

  PurgeCheckpoints(AdminRequests couch, List<ShardCopy> copies, List<String> ofViews) {
    this.couch = couch;
    this.ofViews = ofViews;
    copies.forEach(copy -> uuids.put(copy, couch.get(copy.path()).required("uuid").asText()));
  }

  /**
   * A checkpoint of this copy that is missing or behind, if there is one. Those that nobody will
   * ever move are deleted: of a design document with no built views, or of a copy that was
   * replaced.
   *
   * @param target the purge that indexes must have reached. Other copies must have the last one.
   */
  Optional<String> lagging(ShardCopy copy, long target) {
    Set<String> missing = new HashSet<>(ofViews);
    Set<String> ofPeers = new HashSet<>();
    String own = uuids.get(copy);
    uuids.forEach(
        (other, uuid) -> {
          if (other.name().equals(copy.name()) && !other.equals(copy)) {
            // The first is for what this copy sends, the second for what the other one fetches.
            missing.add(OF_COPY + own + "-" + uuid);
            ofPeers.addAll(List.of(OF_COPY + own + "-" + uuid, OF_COPY + uuid + "-" + own));
          }
        });
    long last = couch.get(copy.path()).required("purge_seq").asLong();
    String range = "startkey=%22_local/purge-%22&endkey=%22_local/purge.%22";
    for (JsonNode row :
        couch.get(copy.path() + "/_local_docs?include_docs=true&" + range).path("rows")) {
      String id = row.path("id").asText();
      missing.remove(id);
      if (row.at("/doc/purge_seq").asLong() >= (ofPeers.contains(id) ? last : target)) {
        continue;
      }
      boolean isAbandoned =
          id.startsWith(OF_VIEW)
              ? !ofViews.contains(id)
              : id.startsWith(OF_COPY) && !ofPeers.contains(id);
      if (!isAbandoned) {
        return Optional.of(id);
      }
      couch.delete(copy.path() + "/" + escape(id) + "?rev=" + row.at("/doc/_rev").asText());
    }
    return missing.stream().findAny();
  }
}
