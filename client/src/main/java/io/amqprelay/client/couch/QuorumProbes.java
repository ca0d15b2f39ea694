package io.amqprelay.client.couch;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.message.json.Json;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.zip.CRC32;

/**
 * Documents that leave nothing behind, one for each shard of a database. CouchDB answers 202 if too
 * few of a shard's copies take its probe, so a 201 shows that a write quorum answered the request.
 *
 * @param ranges each shard's range of hashes
 * @param replicated whether any shard has more than one copy
 */
record QuorumProbes(List<String> ranges, List<NewDocument> documents, boolean replicated) {
  /** A local document is in no view, replication or list of changes. */
  private static final String PREFIX = "_local/amqp-relay-";

  /** Takes the answer of {@code /db/_shards}, which lists the nodes of each range of hashes. */
  static QuorumProbes of(JsonNode layout) {
    JsonNode shards = layout.path("shards");
    List<String> ranges = shards.propertyStream().map(Map.Entry::getKey).toList();
    return new QuorumProbes(
        ranges, probes(ranges, PREFIX), shards.valueStream().anyMatch(nodes -> nodes.size() > 1));
  }

  /** Probes under ids that no copy of the database has seen. */
  QuorumProbes withNewIds() {
    return new QuorumProbes(ranges, probes(ranges, PREFIX + UUID.randomUUID() + "-"), replicated);
  }

  /** Probes that stay in the database until {@link #documents} are written. */
  QuorumProbes readable() {
    List<NewDocument> kept =
        documents.stream()
            .map(probe -> NewDocument.of(Json.object().put("_id", probe.id()), Map.of()))
            .toList();
    return new QuorumProbes(ranges, kept, replicated);
  }

  private static List<NewDocument> probes(List<String> ranges, String prefix) {
    return ranges.stream().map(range -> probeIn(range, prefix)).toList();
  }

  /** A document's shard is the one whose range, such as 00000000-7fffffff, has its id's CRC-32. */
  private static NewDocument probeIn(String range, String prefix) {
    long first = Long.parseLong(range.substring(0, range.indexOf('-')), 16);
    long last = Long.parseLong(range.substring(range.indexOf('-') + 1), 16);
    for (int n = 0; ; n++) {
      String id = prefix + n;
      CRC32 hash = new CRC32();
      hash.update(id.getBytes(UTF_8));
      if (hash.getValue() >= first && hash.getValue() <= last) {
        return NewDocument.of(Json.object().put("_id", id).put("_deleted", true), Map.of());
      }
    }
  }
}
