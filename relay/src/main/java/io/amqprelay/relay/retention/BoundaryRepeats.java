package io.amqprelay.relay.retention;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.connect.ErrorState;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.periods.Period;
import io.amqprelay.relay.periods.PeriodList;
import io.amqprelay.relay.periods.Periods;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes the second copy of a message that two relays wrote at once, on either side of a period's
 * end: each looked for it before the other's write arrived. The first copy is then among the last
 * writes to its database, so only those are looked up. Not thread-safe.
 */
final class BoundaryRepeats {
  private static final Logger log = LoggerFactory.getLogger(BoundaryRepeats.class);

  /** How long a database is watched after its end, and how far apart two such copies can be. */
  private static final Duration WATCHED = Duration.ofHours(1);

  private static final int MOST_WATCHED = 20;

  /** Documents are replicated in requests of about this size. */
  private static final int REQUEST_BYTES = 256 << 10;

  static final Duration BETWEEN_ROUNDS = Duration.ofSeconds(2);

  /** In each round, for the databases that have not changed. Those that have get all they need. */
  private static final Duration TIME_FOR_RECHECKS = Duration.ofSeconds(1);

  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  /**
   * The second copy may arrive after a check, so that is repeated, ever more seldom.
   *
   * @param ids of a small database, which is then searched without a request
   */
  private record Check(
      long updates, Duration pause, Deadline next, LastWrites.@Nullable Hashes ids) {}

  private final Periods periods;
  private final Map<String, Check> checks = new HashMap<>();
  private final Check neverMade = new Check(-1, BETWEEN_ROUNDS, Deadline.now(), null);
  private final ErrorState errors;
  private boolean roundFailed;

  BoundaryRepeats(Periods periods) {
    this.periods = periods;
    errors = new ErrorState("deleting repeats in the periods of " + periods.name());
  }

  /** Why the last round failed, or null. Any thread may ask. */
  @Nullable String error() {
    return errors.cause();
  }

  /** Starts no check unless this relay leads. */
  void round(BooleanSupplier leader) {
    roundFailed = false;
    attempt(() -> checkWatched(leader));
    if (!roundFailed) {
      errors.clear();
    }
  }

  private void checkWatched(BooleanSupplier leader) {
    PeriodList list = periods.known();
    Instant now = Instant.now();
    Instant since = now.minus(WATCHED);
    List<Period> recent = list.kept(now).stream().filter(it -> it.overlaps(since, now)).toList();
    recent = recent.subList(Math.max(0, recent.size() - MOST_WATCHED), recent.size());
    List<Database> all = new ArrayList<>();
    List<Database> ended = new ArrayList<>();
    if (list.writing() != null && list.writing().since().isAfter(since)) {
      all.add(periods.plain().onQueryConnections());
      ended.add(all.get(0));
    }
    for (Period period : recent) {
      all.add(periods.database(period).onQueryConnections());
      if (!period.contains(now)) {
        ended.add(all.get(all.size() - 1));
      }
    }
    checks.keySet().retainAll(ended.stream().map(Database::name).toList());
    // The newest first, so that the older ones are compared with its hashes, without a request.
    Collections.reverse(ended);
    for (Database db : ended) {
      if (leader.getAsBoolean()) {
        attempt(() -> checkIfChanged(db, all));
      }
    }
    ended.sort(
        Comparator.comparingLong(db -> checks.getOrDefault(db.name(), neverMade).next.nanos()));
    Deadline end = Deadline.in(TIME_FOR_RECHECKS);
    for (Database db : ended) {
      Check last = checks.get(db.name());
      if (last != null && last.next.passed() && !end.passed() && leader.getAsBoolean()) {
        attempt(() -> check(db, last.updates, all));
      }
    }
  }

  private void checkIfChanged(Database db, List<Database> all) {
    JsonNode info = db.queries().info();
    long updates = info.path("doc_count").asLong() + info.path("doc_del_count").asLong();
    if (updates != checks.getOrDefault(db.name(), neverMade).updates) {
      check(db, updates, all);
    }
  }

  private void check(Database db, long updates, List<Database> all) {
    Check last = checks.getOrDefault(db.name(), neverMade);
    boolean changed = last.updates != updates;
    // If this check fails, it is due again in the next round.
    checks.put(db.name(), new Check(last.updates, last.pause, Deadline.now(), null));
    LastWrites written = LastWrites.read(db);
    List<Database> others = new ArrayList<>(all.subList(all.indexOf(db) + 1, all.size()));
    if (changed) {
      // What has arrived since an earlier database was checked may itself be a second copy.
      all.stream()
          .takeWhile(it -> !it.equals(db))
          .filter(it -> checks.containsKey(it.name()))
          .forEach(others::add);
    }
    AtomicBoolean deleted = new AtomicBoolean();
    boolean finished = true;
    for (Database other : others) {
      finished &=
          attempt(
              () -> {
                if (deleteRepeats(likelyIn(other, written.ids()), db, other)) {
                  deleted.set(true);
                }
              });
    }
    if (!finished) {
      checks.put(db.name(), new Check(last.updates, last.pause, Deadline.now(), written.hashes()));
      return;
    }
    // A copy that has twins takes a check for each of them.
    Duration pause = changed || deleted.get() ? BETWEEN_ROUNDS : last.pause.multipliedBy(4);
    checks.put(db.name(), new Check(updates, pause, Deadline.in(pause), written.hashes()));
  }

  private List<String> likelyIn(Database db, List<String> ids) {
    LastWrites.Hashes known = checks.getOrDefault(db.name(), neverMade).ids;
    if (known != null) {
      return known.likelyHeld(ids);
    }
    return ids.isEmpty() ? ids : db.bulkWrites().likelyHeld(ids, TIMEOUT);
  }

  /** Reports a failure and returns false, so that one database does not keep the rest unchecked. */
  private boolean attempt(Runnable work) {
    try {
      work.run();
      return true;
    } catch (RuntimeException e) {
      // A period that has ended may be dropped, or deleted by a user.
      if (e instanceof CouchException couch && couch.isMissingDatabase()) {
        return true;
      }
      errors.report(e);
      roundFailed = true;
      return false;
    }
  }

  /** Returns whether it deleted any. */
  private boolean deleteRepeats(List<String> ids, Database db, Database other) {
    if (ids.isEmpty()) {
      return false;
    }
    Map<String, JsonNode> here = summaries(db, ids);
    Map<String, JsonNode> there = summaries(other, ids);
    boolean deletedThere = delete(repeats(there, here), other, db);
    return delete(repeats(here, there), db, other) || deletedThere;
  }

  private List<JsonNode> repeats(Map<String, JsonNode> copies, Map<String, JsonNode> firsts) {
    PeriodList list = periods.known();
    Instant now = Instant.now();
    return copies.entrySet().stream()
        .filter(
            it -> {
              JsonNode first = firsts.get(it.getKey());
              return first != null && isRepeat(it.getValue(), first, list, now);
            })
        .map(Map.Entry::getValue)
        .toList();
  }

  /** Whether {@code copy} may go since {@code first}, of the same id, stays. Never an edit. */
  static boolean isRepeat(JsonNode copy, JsonNode first, PeriodList list, Instant now) {
    long later = copy.path("seq").asLong() - first.path("seq").asLong();
    return later > 0
        && later <= WATCHED.toMillis() * 1_000
        && copy.path("_rev").asText().startsWith("1-")
        && !first.has("_deleted")
        && first.path("listener").equals(copy.path("listener"))
        && list.shows(first.path("seq").asLong(), now);
  }

  private static boolean delete(List<JsonNode> copies, Database from, Database kept) {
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
      return false;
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
    return rows.stream().anyMatch(row -> !row.has("error"));
  }

  /**
   * The first may be on one node only, while the copy is what an acked write left on a quorum.
   * Returns the ids of those that are still there.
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
    ObjectNode body = Json.object();
    ArrayNode wanted = body.putArray("docs");
    ids.forEach(id -> wanted.addObject().put("id", id));
    db.queries()
        .query(
            "_bulk_get",
            Map.of("revs", "true"),
            body,
            result -> {
              for (JsonNode row : result.path("docs")) {
                if (row.path("ok") instanceof ObjectNode revision && !revision.has("_deleted")) {
                  each.accept(revision);
                }
              }
            });
  }
}
