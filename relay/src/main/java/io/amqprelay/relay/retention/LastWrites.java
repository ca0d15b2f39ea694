package io.amqprelay.relay.retention;

import io.amqprelay.client.couch.Database;
import io.amqprelay.message.document.DocumentIds;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The ids that may repeat among the last writes to a database, as one of its copies lists them.
 *
 * @param isAll whether the database has no earlier writes
 */
record LastWrites(List<String> ids, boolean isAll) {
  /** More than several relays have in flight. */
  private static final int MOST = 20_000;

  /** Stands in for a small database's ids, in four bytes for each. */
  static final class Hashes {
    private final int[] sorted;

    private Hashes(List<String> ids) {
      sorted = ids.stream().mapToInt(String::hashCode).sorted().toArray();
    }

    /** Those of the ids that the database had, and seldom another. */
    List<String> likelyHeld(List<String> ids) {
      return ids.stream().filter(id -> Arrays.binarySearch(sorted, id.hashCode()) >= 0).toList();
    }
  }

  static LastWrites read(Database db) {
    List<String> ids = new ArrayList<>();
    AtomicInteger rows = new AtomicInteger();
    String most = String.valueOf(MOST);
    db.queries()
        .query(
            "_changes",
            Map.of("descending", "true", "limit", most, "seq_interval", most),
            null,
            row -> {
              rows.incrementAndGet();
              String id = row.path("id").asText();
              if (!row.has("deleted") && !id.startsWith("_") && !DocumentIds.isOfTime(id)) {
                ids.add(id);
              }
            });
    return new LastWrites(ids, rows.get() < MOST);
  }

  /** Null unless these are all of the database's writes. */
  @Nullable Hashes hashes() {
    return isAll ? new Hashes(ids) : null;
  }
}
