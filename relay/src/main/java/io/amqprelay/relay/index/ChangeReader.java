package io.amqprelay.relay.index;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.couch.Database;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Reads a message database's {@code _changes} as index entries, in steps. Not thread-safe. */
final class ChangeReader {
  static final int MAX_STEP = 5_000;
  private static final long STEP_BYTES = 2 << 20;

  /**
   * A document as it is now.
   *
   * @param isFirst whether it has only ever had one revision
   */
  record Change(IndexEntry entry, boolean isFirst) {}

  /**
   * Some changes, of which one document may have several.
   *
   * @param rows how many {@code _changes} listed, design documents too
   * @param rewound whether the position moved less than the rows account for, so that some repeat
   */
  record Step(List<Change> changes, int rows, String checkpoint, boolean isLast, boolean rewound) {}

  private final Database db;
  private final RecentWrites recent;
  private int size = MAX_STEP;
  private boolean withDocuments;

  ChangeReader(Database db, RecentWrites recent) {
    this.db = db;
    this.recent = recent;
  }

  /** How many changes there are after a checkpoint. */
  static long countAfter(Database db, String checkpoint) {
    List<JsonNode> rows = new ArrayList<>();
    Map<String, String> query = Map.of("since", checkpoint, "limit", "1");
    ObjectNode end = db.queries().query("_changes", query, null, rows::add);
    return rows.size() + end.path("pending").asLong();
  }

  /** The number that an update sequence starts with: the sum of its shards' own. */
  static long number(String sequence) {
    return Long.parseLong(sequence.split("-", 2)[0]);
  }

  /**
   * The documents come from {@code _changes} itself and not by id, since on a cluster a read by id
   * can miss a write that only the listing copy has so far.
   */
  Step read(String checkpoint) {
    withDocuments |= recent.size() == 0;
    while (true) {
      Rows rows = new Rows();
      String limit = String.valueOf(size);
      Map<String, String> query =
          Map.of(
              "since", checkpoint,
              "limit", limit,
              "seq_interval", limit,
              "style", "all_docs",
              "include_docs", String.valueOf(withDocuments));
      ObjectNode end = db.queries().queryWhile("_changes", query, null, rows::take);
      boolean lacksDocuments = rows.anyUnknown && !withDocuments;
      withDocuments = rows.anyUnknown;
      if (rows.isTooLarge()) {
        size = Math.max(1, rows.count / 2);
      } else if (!lacksDocuments) {
        String reached = end.required("last_seq").asText();
        boolean isLast = rows.count < size;
        if (rows.weight < STEP_BYTES / 2) {
          size = Math.min(MAX_STEP, size + size / 4 + 1);
        }
        boolean rewound = number(reached) < number(checkpoint) + rows.count;
        return new Step(rows.changes, rows.count, reached, isLast, rewound);
      }
    }
  }

  /** Makes the next steps smaller. */
  void shrink() {
    size = Math.max(1, size / 4);
  }

  /** The rows of one request. */
  private final class Rows {
    final List<Change> changes = new ArrayList<>();
    int count;
    long weight;
    boolean anyUnknown;

    /** Returns whether to read on. */
    boolean take(JsonNode row) {
      count++;
      String id = row.path("id").asText();
      if (id.startsWith("_design/")) {
        return true;
      }
      JsonNode leaves = row.path("changes");
      String revision = leaves.path(0).path("rev").asText();
      boolean isFirst = leaves.size() == 1 && revision.startsWith("1-");
      IndexEntry entry = isFirst ? recent.find(id, revision) : null;
      if (row.path("deleted").asBoolean()) {
        entry = IndexEntry.absent(id);
      } else if (entry == null) {
        anyUnknown = true;
        if (!withDocuments) {
          return false;
        }
        entry = IndexEntry.of(id, row.path("doc"));
      }
      changes.add(new Change(entry, isFirst));
      weight += entry.weight();
      return !isTooLarge();
    }

    boolean isTooLarge() {
      return weight > STEP_BYTES && size > 1;
    }
  }
}
