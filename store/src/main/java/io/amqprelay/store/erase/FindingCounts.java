package io.amqprelay.store.erase;

import com.fasterxml.jackson.databind.node.ArrayNode;
import io.amqprelay.message.json.Json;
import io.amqprelay.store.ErasureReport;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;

/** Sums up what the scans of one database find. Not thread-safe. */
final class FindingCounts {
  private static final int EXAMPLES = 10;

  private final LongConsumer read;
  private final Map<ErasureScan.Kind, Long> counts = new EnumMap<>(ErasureScan.Kind.class);
  private final ArrayNode examples = Json.array();
  private final List<String> unjudged = new ArrayList<>();

  FindingCounts(LongConsumer read) {
    this.read = read;
  }

  /** What stays in a database is in each copy, and is counted only in the first. */
  void add(List<ErasureScan.Finding> findings, boolean isFirstCopy) {
    findings.stream().filter(it -> isFirstCopy || !it.revisions().isEmpty()).forEach(this::add);
    read.accept(findings.size());
  }

  private void add(ErasureScan.Finding finding) {
    counts.merge(finding.kind(), 1L, Long::sum);
    if (finding.kind() == ErasureScan.Kind.SELECTED && examples.size() < EXAMPLES) {
      examples
          .addObject()
          .put("id", finding.id())
          .put("received", finding.received())
          .put("routing_key", finding.routingKey());
    } else if (finding.kind() == ErasureScan.Kind.UNJUDGED && unjudged.size() < EXAMPLES) {
      unjudged.add(finding.id());
    }
  }

  ErasureReport report(String db, boolean unfinished, List<String> searchDesigns) {
    return new ErasureReport(
        db,
        count(ErasureScan.Kind.SELECTED),
        count(ErasureScan.Kind.TOMBSTONE_PURGED),
        count(ErasureScan.Kind.TOMBSTONE_LEFT),
        count(ErasureScan.Kind.UNJUDGED),
        unfinished,
        examples,
        unjudged,
        searchDesigns);
  }

  private long count(ErasureScan.Kind kind) {
    return counts.getOrDefault(kind, 0L);
  }
}
