package io.amqprelay.relay.history;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.concurrent.RelayClock;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.document.DocumentIds;
import io.amqprelay.message.document.SeqGenerator;
import io.amqprelay.message.filter.DateRange;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.select.Selection;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An installation's records of what was done. A record never has a value of a selection, a note or
 * an edit, so an erasure has nothing to take out of it. A record that cannot be written is a
 * warning, and does not stop the work. Thread-safe.
 */
public final class History {
  /** Who has edited the config document in CouchDB. */
  public static final String UNKNOWN = "unknown";

  private static final String PREFIX = "history:";

  /** A relay may see a command's edit before the command has recorded it. */
  private static final Duration SAME_EDIT = Duration.ofMinutes(1);

  /** A run that goes on after so many other records gets a new one. */
  private static final int RECENT = 50;

  private final Database db;
  private final Consumer<String> warn;
  private final SeqGenerator seqs = new SeqGenerator(RelayClock.SYSTEM);
  private final DocumentIds ids = new DocumentIds();

  /** Some records, the newest first; {@code next} is null at the end. */
  public record Page(List<ObjectNode> history, @Nullable String next) {}

  public History(Database configDb, Consumer<String> warn) {
    db = configDb;
    this.warn = warn;
  }

  /** The user and the host of this process. */
  public static String localUser() {
    String host;
    try {
      host = InetAddress.getLocalHost().getHostName();
    } catch (UnknownHostException e) {
      host = String.valueOf(e.getMessage()).replaceFirst(":.*", "");
    }
    return System.getProperty("user.name") + "@" + host;
  }

  /** The parts that a selection has, and of their values only the dates. */
  public static String describe(String db, Selection selection) {
    DateRange dates = selection.allDates();
    Selection.Ids ids = selection.ids();
    String parts =
        Stream.of(
                selection.feeds().isEmpty() ? "" : "feed",
                selection.patterns().isEmpty() ? "" : "pattern",
                ids.correlationId() == null ? "" : "correlation id",
                ids.messageId() == null ? "" : "message id",
                ids.documents().isEmpty() ? "" : "id",
                selection.search().phrases().isEmpty() ? "" : "words",
                selection.search().value() == null ? "" : "value",
                selection.filter().readsBody() ? "filter" : "",
                selection.where().isAll() ? "" : "where")
            .filter(it -> !it.isEmpty())
            .collect(Collectors.joining(", "));
    return "in "
        + db
        + (parts.isEmpty() ? "" : ", by " + parts)
        + (dates.start().equals(Instant.MIN)
            ? ""
            : ", since " + dates.start().truncatedTo(ChronoUnit.SECONDS))
        + (dates.end().equals(Instant.MAX)
            ? ""
            : ", until " + dates.end().truncatedTo(ChronoUnit.SECONDS));
  }

  /** Records something that is done. */
  public void add(String by, String action, String what, long count) {
    write(record(by, action, what).put("count", count).put("finished", true));
  }

  /**
   * Records work before it starts and again when it ends, so that work which is killed is recorded
   * too. {@code count} says how many messages it has dealt with, and is negative if that is not
   * known. Work that returns false has stopped before its end.
   */
  public <T> T during(String by, String action, String what, LongSupplier count, Supplier<T> work) {
    ObjectNode record = record(by, action, what).putNull("count").put("finished", false);
    boolean begun = write(record);
    try {
      T result = work.get();
      record.put("finished", !Boolean.FALSE.equals(result));
      return result;
    } finally {
      if (begun) {
        long done = count.getAsLong();
        write(done < 0 ? record : record.put("count", done));
      }
    }
  }

  /**
   * Records one call of a run that takes several. The calls share a record, which is finished when
   * {@code work} returns true.
   */
  public boolean duringRun(
      String run, String by, String action, String what, LongSupplier count, BooleanSupplier work) {
    ObjectNode fresh =
        record(by, action, what).put("run", run).putNull("count").put("finished", false);
    ObjectNode stopped = requireNonNullElse(stoppedRecord(fresh), fresh);
    long counted = stopped.path("count").asLong();
    // Of two calls that go on at once, CouchDB lets only one have the stopped record.
    boolean goesOn = stopped.hasNonNull("count") && write(stopped.putNull("count"));
    ObjectNode record = goesOn ? stopped : fresh;
    long before = goesOn ? counted : 0;
    boolean begun = goesOn || write(fresh);
    try {
      boolean ended = work.getAsBoolean();
      record.put("finished", ended);
      return ended;
    } finally {
      if (begun) {
        write(record.put("count", before + count.getAsLong()));
      }
    }
  }

  /** The recent record of the same run, user and work, if no call is adding to it. */
  private @Nullable ObjectNode stoppedRecord(ObjectNode record) {
    try {
      return read(null, RECENT).stream()
          .filter(it -> it.path("count").isNumber() && !it.path("finished").asBoolean())
          .filter(
              it ->
                  Stream.of("run", "by", "action", "what")
                      .allMatch(name -> it.path(name).equals(record.path(name))))
          .findFirst()
          .orElse(null);
    } catch (CouchException e) {
      warn.accept("a run gets a further record in the history: " + e.getMessage());
      return null;
    }
  }

  private ObjectNode record(String by, String action, String what) {
    long seq = seqs.next();
    return Json.object()
        .put("_id", PREFIX + ids.ofTime(seq))
        .put("at", Instant.ofEpochMilli(seq / 1_000).toString())
        .put("by", by)
        .put("action", action)
        .put("what", what);
  }

  private boolean write(ObjectNode record) {
    try {
      db.write(record);
      return true;
    } catch (CouchException e) {
      warn.accept("this is not recorded in the history: " + e.getMessage());
      return false;
    }
  }

  /** The records before an earlier page's {@code next}, or the newest for null. */
  public Page page(@Nullable String before, int limit) {
    if (before != null && !before.matches("[0-9a-f]{24}")) {
      throw new ConfigException(
          "before", "is no cursor; give the one that the last page ended with");
    }
    List<ObjectNode> records = read(before, limit + 1);
    String next =
        records.size() > limit
            ? records.get(limit).path("_id").asText().substring(PREFIX.length())
            : null;
    return new Page(
        records.stream()
            .limit(limit)
            .filter(it -> records.stream().noneMatch(other -> names(other, it)))
            .map(it -> it.deepCopy().<ObjectNode>without(List.of("_id", "_rev", "run")))
            .toList(),
        next);
  }

  private List<ObjectNode> read(@Nullable String before, int limit) {
    List<ObjectNode> records = new ArrayList<>();
    db.queries()
        .query(
            "_all_docs",
            Map.of(
                "include_docs",
                "true",
                "descending",
                "true",
                "limit",
                String.valueOf(limit),
                "startkey",
                '"' + PREFIX + requireNonNullElse(before, "g") + '"',
                "endkey",
                '"' + PREFIX + '"'),
            null,
            row -> {
              if (row.get("doc") instanceof ObjectNode record) {
                records.add(record);
              }
            });
    return records;
  }

  /** Whether one record names who made the edit that another has found. */
  private static boolean names(JsonNode named, JsonNode found) {
    return found.path("by").asText().equals(UNKNOWN)
        && !named.path("by").asText().equals(UNKNOWN)
        && named.path("what").equals(found.path("what"))
        && Duration.between(
                    Instant.parse(named.path("at").asText()),
                    Instant.parse(found.path("at").asText()))
                .abs()
                .compareTo(SAME_EDIT)
            < 0;
  }
}
