package io.amqprelay.store.changes;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.couch.AdminRequests;
import io.amqprelay.client.couch.Database;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Reads one database's {@code _changes} in steps of a bounded size. Not thread-safe. */
public final class ChangeFeed {
  public static final String START = "0";

  private static final int STEP_BYTES = 4 << 20;

  private final Database db;
  private final String path;
  private final int limit;
  private final Detail detail;
  private boolean lastStepWasFull;

  /** What each change comes with. Each level costs CouchDB more time. */
  public enum Detail {
    REVISIONS,
    /**
     * A read by id would not do: on a cluster it can miss a write that only the listing copy has.
     */
    DOCUMENTS,
    DOCUMENTS_AND_POSITIONS
  }

  /**
   * A document as it is now.
   *
   * @param revisions its leaves
   * @param position null unless it was asked for
   */
  public record Change(
      String id,
      List<String> revisions,
      boolean deleted,
      JsonNode document,
      @Nullable String position) {
    /** Whether the document has only ever had one revision. */
    public boolean isFirst() {
      return revisions.size() == 1 && revisions.get(0).startsWith("1-");
    }
  }

  /** What was kept of some changes. Design documents count in {@code rows}, and are never kept. */
  public record Step<T>(List<T> items, int rows, String position, boolean isLast) {}

  /** {@code limit} is the most changes of a step. */
  public ChangeFeed(Database db, int limit, Detail detail) {
    this(db, "/" + AdminRequests.escape(db.name()), limit, detail);
  }

  /** Reads at another path, such as that of one copy of a shard. */
  public ChangeFeed(Database db, String path, int limit, Detail detail) {
    this.db = db;
    this.path = path;
    this.limit = limit;
    this.detail = detail;
  }

  /** The position after all that the database has now. */
  public static String now(Database db) {
    return db.queries()
        .query("_changes", Map.of("since", "now"), null, row -> {})
        .required("last_seq")
        .asText();
  }

  /** How many changes there are after a position. */
  public static long countAfter(Database db, String position) {
    List<JsonNode> rows = new ArrayList<>();
    ObjectNode end =
        db.queries().query("_changes", Map.of("since", position, "limit", "1"), null, rows::add);
    return rows.size() + end.path("pending").asLong();
  }

  /** The number that a position starts with: the sum of the shards' own sequences. */
  public static long updates(String position) {
    return Long.parseLong(position.split("-", 2)[0]);
  }

  /** A step of changes that need no bound on their bytes. */
  public Step<Change> after(String position) {
    return after(position, Duration.ZERO, change -> change, change -> 0);
  }

  /** The newest changes, newest first. */
  public Step<Change> newest() {
    return new Reading<Change>(change -> change, change -> 0).read("descending=true", false, START);
  }

  /**
   * Reads one step.
   *
   * @param wait how long to wait if there is no change
   * @param keep makes an item of a change, or null of one that is not wanted. It may get a change
   *     twice.
   * @param bytes about how much memory an item takes
   */
  public <T> Step<T> after(
      String position, Duration wait, Function<Change, @Nullable T> keep, ToLongFunction<T> bytes) {
    String query =
        "since="
            + AdminRequests.escape(position)
            + (wait.isZero() ? "" : "&feed=longpoll&timeout=" + wait.toMillis());
    // A position for each row is needed only to stop before the last one.
    boolean withPositions = lastStepWasFull || detail == Detail.DOCUMENTS_AND_POSITIONS;
    Reading<T> reading = new Reading<>(keep, bytes);
    Step<T> step = reading.read(query, withPositions, position);
    if (reading.isFull() && reading.reached == null) {
      reading = new Reading<>(keep, bytes);
      step = reading.read(query, true, position);
    }
    lastStepWasFull = reading.isFull();
    return step;
  }

  /** One request. */
  private final class Reading<T> {
    final Function<Change, @Nullable T> keep;
    final ToLongFunction<T> bytes;
    final List<T> items = new ArrayList<>();
    int rows;
    long weight;
    @Nullable String reached;

    Reading(Function<Change, @Nullable T> keep, ToLongFunction<T> bytes) {
      this.keep = keep;
      this.bytes = bytes;
    }

    Step<T> read(String query, boolean withPositions, String start) {
      ObjectNode end =
          db.queries()
              .rowsAt(
                  path
                      + "/_changes?style=all_docs&limit="
                      + limit
                      + "&include_docs="
                      + (detail != Detail.REVISIONS)
                      + (withPositions ? "" : "&seq_interval=" + limit)
                      + "&"
                      + query,
                  this::take);
      return new Step<>(
          items,
          rows,
          end.path("last_seq").asText(requireNonNullElse(reached, start)),
          rows < limit && !isFull());
    }

    private boolean take(JsonNode row) {
      rows++;
      reached = row.hasNonNull("seq") ? row.get("seq").asText() : null;
      String id = row.path("id").asText();
      T item =
          id.startsWith("_design/")
              ? null
              : keep.apply(
                  new Change(
                      id,
                      row.path("changes").findValuesAsText("rev"),
                      row.path("deleted").asBoolean(),
                      row.path("doc"),
                      reached));
      if (item != null) {
        items.add(item);
        weight += bytes.applyAsLong(item);
      }
      return !isFull();
    }

    boolean isFull() {
      return weight >= STEP_BYTES;
    }
  }
}
