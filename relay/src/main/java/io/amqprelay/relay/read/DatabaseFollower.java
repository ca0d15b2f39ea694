package io.amqprelay.relay.read;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.json.Json;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Follows one database's messages that a selection {@link Selection#covers covers}, by {@code
 * _changes}, since a write can land behind one with a later {@code seq}. Not thread-safe.
 */
final class DatabaseFollower {
  static final String START = "0";

  private static final int STEP = 1_000;

  /** How long after its {@code seq} a message may be stored, and not be taken for a repeat. */
  private static final Duration LATE_WRITE = Duration.ofMinutes(5);

  private final Database db;
  private final Selection selection;
  private final @Nullable RepeatFilter repeats;
  private String position;
  private boolean atEnd;
  private boolean lastStepWasFull;

  private DatabaseFollower(
      Database db, Selection selection, String position, @Nullable RepeatFilter repeats) {
    this.db = db;
    this.selection = selection;
    this.position = position;
    this.repeats = repeats;
  }

  static DatabaseFollower fromNow(Database db, Selection selection) {
    ObjectNode end = db.queries().query("_changes", Map.of("since", "now"), null, row -> {});
    String now = end.path("last_seq").asText();
    // With every feed, the messages that the filter remembers may span only a few seconds.
    Duration late = selection.takesAnyFeed() ? LATE_WRITE : Duration.ZERO;
    RepeatFilter repeats =
        db.bulkWrites().isReplicated()
            ? new RepeatFilter(now, System.currentTimeMillis() * 1000, late)
            : null;
    return new DatabaseFollower(db, selection, now, repeats);
  }

  static DatabaseFollower from(Database db, Selection selection, String position) {
    return new DatabaseFollower(db, selection, position, null);
  }

  /** For a database that is newer than the reader. */
  static DatabaseFollower fromStart(Database db, Selection selection) {
    RepeatFilter repeats = db.bulkWrites().isReplicated() ? new RepeatFilter(START, 0) : null;
    return new DatabaseFollower(db, selection, START, repeats);
  }

  /**
   * CouchDB's sequence. A follower that starts here misses nothing that {@link #next} has not
   * returned.
   */
  String position() {
    return position;
  }

  /** Whether the last step read all that its copies of the database had. */
  boolean isAtEnd() {
    return atEnd;
  }

  /** About how many updates lie before the position. Two copies may count a little differently. */
  long updatesRead() {
    return Long.parseLong(position.split("-", 2)[0]);
  }

  /**
   * The next messages, oldest first; none if none is stored within the wait. See {@link
   * RepeatFilter}.
   */
  List<JsonNode> next(Duration wait) {
    // A position for each row costs CouchDB time, and is needed only to stop before the last row.
    Step step = new Step(wait, repeats != null || lastStepWasFull);
    if (step.reached == null) {
      step = new Step(wait, true);
    }
    // Only now, since a step that fails halfway is read again.
    List<JsonNode> found = new ArrayList<>();
    for (int i = 0; i < step.positions.size(); i++) {
      JsonNode document = step.buffer.documents().get(i);
      if (repeats == null || repeats.isNew(step.positions.get(i), document)) {
        found.add(document);
      }
    }
    position = step.reached == null ? position : step.reached;
    if (repeats != null) {
      repeats.reached(position);
    }
    lastStepWasFull = step.buffer.isFull();
    atEnd = step.rows < STEP && !lastStepWasFull;
    found.sort(Comparator.comparingLong(document -> document.path("seq").asLong()));
    return found;
  }

  /** One answer of {@code _changes}, read until the buffer is full. */
  private final class Step {
    final DocumentBuffer buffer = new DocumentBuffer();
    final List<String> positions = new ArrayList<>();
    int rows;

    /** Null if it stopped at a row that has no position. */
    @Nullable String reached;

    Step(Duration wait, boolean positionInEachRow) {
      Map<String, String> query = new HashMap<>();
      query.put("since", position);
      query.put("limit", String.valueOf(STEP));
      query.put("include_docs", "true");
      if (!positionInEachRow) {
        query.put("seq_interval", String.valueOf(STEP));
      }
      if (!wait.isZero()) {
        query.put("feed", "longpoll");
        query.put("timeout", String.valueOf(wait.toMillis()));
      }
      JsonNode selector = selector();
      if (selector != null) {
        query.put("filter", "_selector");
      }
      ObjectNode end = db.queries().queryWhile("_changes", query, selector, this::take);
      reached = end.path("last_seq").asText(reached);
    }

    private boolean take(JsonNode row) {
      rows++;
      reached = row.path("seq").textValue();
      // Also after a selector, to which some different names are equal by Unicode collation.
      if (selection.covers(row.path("doc"))) {
        buffer.add(row.path("doc"));
        positions.add(row.path("seq").asText());
      }
      return !buffer.isFull();
    }
  }

  /** Only for a single feed, since CouchDB would compare each document with each name. */
  private @Nullable JsonNode selector() {
    if (selection.feeds().size() != 1 || !selection.patterns().isEmpty()) {
      return null;
    }
    String feed = selection.feeds().iterator().next();
    ObjectNode body = Json.object();
    ArrayNode either = body.putObject("selector").putArray("$or");
    either.addObject().put("feed", feed);
    either.addObject().putObject("feed").putObject("$elemMatch").put("$eq", feed);
    return body;
  }
}
