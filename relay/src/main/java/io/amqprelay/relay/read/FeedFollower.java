package io.amqprelay.relay.read;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.json.Json;
import io.amqprelay.relay.couch.Database;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Follows one feed by {@code _changes}, since a write can land behind one with a later {@code seq}.
 * Not thread-safe.
 */
public final class FeedFollower {
  private static final int STEP = 500;

  private final Database db;
  private final String feed;
  private final @Nullable RepeatFilter repeats;
  private String position;

  FeedFollower(Database db, String feed, String position, long startSeq) {
    repeats = db.bulkWrites().isReplicated() ? new RepeatFilter(position, startSeq) : null;
    this.db = db;
    this.feed = feed;
    this.position = position;
  }

  /** Opaque. A follower that starts here misses nothing that {@link #next} has not returned. */
  public String position() {
    return position;
  }

  /**
   * The next messages, oldest first; none if none is stored within the wait. See {@link
   * RepeatFilter}.
   */
  public List<JsonNode> next(Duration wait) {
    DocumentBuffer step = new DocumentBuffer();
    List<String> positions = new ArrayList<>();
    AtomicReference<String> reached = new AtomicReference<>(position);
    ObjectNode end =
        db.queries()
            .queryWhile(
                "_changes",
                query(wait, STEP, true),
                selector(),
                row -> {
                  reached.set(row.path("seq").asText());
                  // To a selector, which compares by Unicode collation, some names are equal.
                  if (isInFeed(row.at("/doc/feed"))) {
                    step.add(row.path("doc"));
                    positions.add(reached.get());
                  }
                  return !step.isFull();
                });
    // Only now, since a step that fails halfway is read again.
    List<JsonNode> found = new ArrayList<>();
    Iterator<String> listedAt = positions.iterator();
    for (JsonNode document : step.documents()) {
      if (repeats == null || repeats.isNew(listedAt.next(), document)) {
        found.add(document);
      }
    }
    moveTo(end.path("last_seq").asText(reached.get()));
    found.sort(Comparator.comparingLong(document -> document.path("seq").asLong()));
    return found;
  }

  /** Waits until {@link #next} may have something, and holds no document meanwhile. */
  public boolean awaitNext(Duration wait) {
    List<JsonNode> rows = new ArrayList<>();
    ObjectNode end = db.queries().query("_changes", query(wait, 1, false), selector(), rows::add);
    if (rows.isEmpty()) {
      moveTo(end.path("last_seq").asText(position));
    }
    return !rows.isEmpty();
  }

  private void moveTo(String reached) {
    position = reached;
    if (repeats != null) {
      repeats.reached(reached);
    }
  }

  private Map<String, String> query(Duration wait, int limit, boolean documents) {
    Map<String, String> query = new HashMap<>();
    query.put("since", position);
    query.put("limit", String.valueOf(limit));
    query.put("include_docs", String.valueOf(documents));
    query.put("filter", "_selector");
    if (!wait.isZero()) {
      query.put("feed", "longpoll");
      query.put("timeout", String.valueOf(wait.toMillis()));
    }
    return query;
  }

  private ObjectNode selector() {
    ObjectNode body = Json.object();
    ArrayNode either = body.putObject("selector").putArray("$or");
    either.addObject().put("feed", feed);
    either.addObject().putObject("feed").putObject("$elemMatch").put("$eq", feed);
    return body;
  }

  private boolean isInFeed(JsonNode names) {
    return feed.equals(names.textValue()) || names.valueStream().anyMatch(this::isInFeed);
  }
}
