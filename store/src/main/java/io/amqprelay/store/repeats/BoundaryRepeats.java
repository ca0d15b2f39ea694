package io.amqprelay.store.repeats;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.message.json.Json;
import io.amqprelay.store.periods.Period;
import io.amqprelay.store.periods.PeriodList;
import io.amqprelay.store.periods.RepeatSearch;
import io.amqprelay.store.periods.ScopeNotes;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes the later of two copies of a message that are in two databases. Each relay looked for the
 * other's copy before that arrived. A copy stays if its {@link RepeatSearch} did not reach the
 * first, since it was then stored as a new message.
 */
public final class BoundaryRepeats {
  /** How long a database is watched after its end. */
  public static final Duration WATCHED = RepeatSearch.LONGEST_WINDOW;

  static final Duration TIMEOUT = Duration.ofSeconds(30);

  private static final Logger log = LoggerFactory.getLogger(BoundaryRepeats.class);

  /** Documents are replicated in requests of about this size. */
  private static final int REQUEST_BYTES = 256 << 10;

  /** A database, and its period unless it is the plain one. */
  record Side(Database db, @Nullable Period period) {}

  private BoundaryRepeats() {}

  /**
   * Deletes the repeats among the documents with these ids, from whichever database has the later
   * copy.
   */
  static void deleteAmong(List<String> ids, Side one, Side other, PeriodList list, Instant now) {
    if (!ids.isEmpty()) {
      Map<String, JsonNode> inOne = summaries(one.db, ids);
      Map<String, JsonNode> inOther = summaries(other.db, ids);
      delete(repeats(inOther, inOne, other, list, now), other.db, one.db);
      delete(repeats(inOne, inOther, one, list, now), one.db, other.db);
    }
  }

  private static List<JsonNode> repeats(
      Map<String, JsonNode> copies,
      Map<String, JsonNode> firsts,
      Side ofCopies,
      PeriodList list,
      Instant now) {
    return copies.entrySet().stream()
        .filter(
            it -> {
              JsonNode first = firsts.get(it.getKey());
              return first != null
                  && isRepeat(it.getValue(), first, list, now)
                  && wasSearchedFor(first, it.getValue(), ofCopies);
            })
        .map(Map.Entry::getValue)
        .toList();
  }

  /** Whether {@code copy} may go since {@code first}, of the same id, stays. Never an edit. */
  static boolean isRepeat(JsonNode copy, JsonNode first, PeriodList list, Instant now) {
    return copy.path("seq").asLong() > first.path("seq").asLong()
        && copy.path("_rev").asText().startsWith("1-")
        && !first.has("_deleted")
        && first.path("listener").equals(copy.path("listener"))
        && list.shows(first.path("seq").asLong(), now);
  }

  private static boolean wasSearchedFor(JsonNode first, JsonNode copy, Side ofCopy) {
    long seq = copy.path("seq").asLong();
    return RepeatSearch.covers(
        Duration.between(Period.timeOf(first.path("seq").asLong()), Period.timeOf(seq)),
        ofCopy.period,
        () -> ScopeNotes.read(ofCopy.db, seq));
  }

  private static void delete(List<JsonNode> copies, Database from, Database kept) {
    List<NewDocument> deletions = new ArrayList<>();
    List<String> ids = copies.stream().map(it -> it.path("_id").asText()).toList();
    Set<String> safe =
        !ids.isEmpty() && kept.isReplicated() ? giveToQuorum(kept, ids) : Set.copyOf(ids);
    for (JsonNode copy : copies) {
      if (safe.contains(copy.path("_id").asText())) {
        ObjectNode deletion = copy.<ObjectNode>deepCopy().retain("_id", "_rev");
        deletions.add(NewDocument.of(deletion.put("_deleted", true), Map.of()));
      }
    }
    if (deletions.isEmpty()) {
      return;
    }
    List<JsonNode> rows = from.bulkWrites().delete(deletions, TIMEOUT).rows();
    rows.stream()
        .filter(row -> row.has("error") && !row.path("error").asText().equals("conflict"))
        .findFirst()
        .ifPresent(
            row ->
                log.warn(
                    "{} refuses to delete a repeat, so it stays: {}",
                    from.name(),
                    CouchException.reasonIn(row)));
  }

  /**
   * Has a quorum hold the first copies, and returns the ids of those that are still there. A first
   * copy may be on one node only, while the repeat is what an acked write left on a quorum.
   */
  private static Set<String> giveToQuorum(Database db, List<String> ids) {
    Set<String> given = new HashSet<>();
    List<JsonNode> request = new ArrayList<>();
    AtomicLong bytes = new AtomicLong();
    read(
        db,
        ids,
        revision -> {
          int size = Json.bytes(revision).length;
          if (bytes.addAndGet(size) > REQUEST_BYTES && !request.isEmpty()) {
            db.bulkWrites().replicate(request);
            request.clear();
            bytes.set(size);
          }
          request.add(revision);
          given.add(revision.path("_id").asText());
        });
    db.bulkWrites().replicate(request);
    return given;
  }

  /** What {@link #isRepeat} reads of each document, by id. */
  private static Map<String, JsonNode> summaries(Database db, Collection<String> ids) {
    Map<String, JsonNode> found = new HashMap<>();
    read(
        db,
        ids,
        it ->
            found.putIfAbsent(
                it.path("_id").asText(), it.retain("_id", "_rev", "seq", "listener")));
    return found;
  }

  /** The revisions that are not deleted, with their history, as replication takes them. */
  private static void read(Database db, Collection<String> ids, Consumer<ObjectNode> each) {
    db.queries()
        .leaves(
            ids.stream().map(id -> Json.object().put("id", id)).toList(),
            leaf -> {
              if (!leaf.has("_deleted")) {
                each.accept(leaf);
              }
            });
  }
}
