package io.amqprelay.relay.erase;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.erase.ErasureScan.Finding;
import io.amqprelay.relay.erase.ErasureScan.Kind;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** What an erasure found in one database. The erasure fills it in. */
public final class ErasureReport {
  private static final int EXAMPLES = 10;

  private final String db;
  private final Map<Kind, Long> counts = new EnumMap<>(Kind.class);
  private final ArrayNode examples = Json.array();

  /** Whether an earlier erasure had stopped before the files were rewritten. */
  boolean unfinished;

  List<String> searchDesigns = List.of();

  ErasureReport(String db) {
    this.db = db;
  }

  void add(Finding finding) {
    counts.merge(finding.kind(), 1L, Long::sum);
    if (finding.kind() == Kind.SELECTED && examples.size() < EXAMPLES) {
      examples
          .addObject()
          .put("id", finding.id())
          .put("received", finding.received())
          .put("routing_key", finding.routingKey());
    }
  }

  private long count(Kind kind) {
    return counts.getOrDefault(kind, 0L);
  }

  /** Some of the selected messages: {@code id}, {@code received} and {@code routing_key}. */
  public ArrayNode examples() {
    return examples;
  }

  /** The design documents whose full-text indexes were not reached. */
  public List<String> searchDesigns() {
    return searchDesigns;
  }

  /** It names no message. */
  public ObjectNode toJson() {
    return Json.object()
        .put("db", db)
        .put("messages", count(Kind.SELECTED))
        .put("tombstones", count(Kind.TOMBSTONE_PURGED))
        .put("tombstones-left", count(Kind.TOMBSTONE_LEFT))
        .put("unjudged", count(Kind.UNJUDGED))
        .put("unfinished", unfinished);
  }
}
