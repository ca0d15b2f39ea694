package io.amqprelay.store.erase;

import static io.amqprelay.client.couch.AdminRequests.escape;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.couch.AdminRequests;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.client.couch.Revisions;
import io.amqprelay.message.where.Verdict;
import io.amqprelay.store.StoredMessage;
import io.amqprelay.store.changes.ChangeFeed;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the revisions to purge by reading all of {@code _changes}. The index would be quicker, but
 * it knows neither conflicts nor tombstones, and may be missing. Not thread-safe.
 */
final class ErasureScan {
  private static final int STEP = 500;

  /**
   * What is to be purged from a database.
   *
   * @param judge whether a revision is selected
   * @param tombstones whether the tombstone of an id goes, whatever its document was
   */
  record Rule(Function<StoredMessage, Verdict> judge, Predicate<String> tombstones) {}

  /** What the scan makes of a document. */
  enum Kind {
    SELECTED,
    TOMBSTONE_PURGED,
    /** A tombstone whose earlier revisions are gone, so that it cannot be judged. */
    TOMBSTONE_LEFT,
    /** Only a revision that an edit has replaced is selected, which a compaction removes. */
    REPLACED,
    UNJUDGED,
    OTHER
  }

  /**
   * One document.
   *
   * @param revisions the leaves to purge. The selected one is last, so that after a crash the next
   *     scan still finds the others.
   * @param seq of a selected message, deleted or not; else 0
   * @param received when a selected message was received
   */
  record Finding(
      Kind kind, String id, List<String> revisions, long seq, String received, String routingKey) {
    Finding(Kind kind, String id, List<String> revisions) {
      this(kind, id, revisions, 0, "", "");
    }

    Finding(Kind kind, String id, List<String> revisions, JsonNode message) {
      this(
          kind,
          id,
          revisions,
          message.path("seq").asLong(),
          message.path("received").asText(),
          message.path("routing_key").asText());
    }
  }

  /**
   * What the readable revisions of one branch of a document come to.
   *
   * @param selected the newest revision that is selected, or null
   * @param isJudged whether any revision but a deletion could be read
   * @param hasFailed whether the selection could not judge a revision
   */
  private record Branch(
      JsonNode leaf, @Nullable JsonNode selected, boolean isJudged, boolean hasFailed) {
    boolean isSelected() {
      return leaf.equals(selected);
    }

    /** A deleted branch goes with any of its revisions, and a live one only with its leaf. */
    boolean goes() {
      return selected != null && (leaf.has("_deleted") || isSelected());
    }
  }

  private final Database db;
  private final AdminRequests couch;
  private final String path;
  private final Rule rule;

  /** The path is that of the database, or of one {@link ShardCopy} of it. */
  ErasureScan(Database db, AdminRequests couch, String path, Rule rule) {
    this.db = db;
    this.couch = couch;
    this.path = path;
    this.rule = rule;
  }

  /**
   * Hands over a finding for each document, some hundreds at a time. It reads once past the end: a
   * purge misses a document that has changed since it was read, which is then listed again.
   */
  void run(Consumer<List<Finding>> each) {
    ChangeFeed changes = new ChangeFeed(db, path, STEP, ChangeFeed.Detail.DOCUMENTS);
    String position = ChangeFeed.START;
    for (int shortReads = 0; shortReads < 2; ) {
      ChangeFeed.Step<Finding> step =
          changes.after(position, Duration.ZERO, this::examine, finding -> 0);
      each.accept(step.items());
      position = step.position();
      shortReads = step.isLast() ? shortReads + 1 : 0;
    }
  }

  private Finding examine(ChangeFeed.Change change) {
    String id = change.id();
    JsonNode winner = change.document();
    List<String> losers = new ArrayList<>(change.revisions());
    losers.remove(Revisions.of(winner));
    List<String> all = new ArrayList<>(losers);
    all.add(Revisions.of(winner));

    Branch winning = branch(id, winner);
    if (winning.isSelected()) {
      return new Finding(Kind.SELECTED, id, all, winner);
    }
    List<Branch> branches = new ArrayList<>();
    losers.forEach(loser -> read(id, loser, "").ifPresent(leaf -> branches.add(branch(id, leaf))));
    branches.add(winning);
    List<Branch> going = branches.stream().filter(Branch::goes).toList();
    if (!going.isEmpty()) {
      // A conflict that is selected goes alone: the winner is then another message.
      return new Finding(
          going.stream().anyMatch(Branch::isSelected) ? Kind.SELECTED : Kind.TOMBSTONE_PURGED,
          id,
          change.deleted() ? all : going.stream().map(it -> Revisions.of(it.leaf)).toList(),
          requireNonNull(going.get(0).selected));
    } else if (change.deleted() && rule.tombstones().test(id)) {
      return new Finding(Kind.TOMBSTONE_PURGED, id, all);
    }
    return new Finding(kindOfStaying(branches), id, List.of());
  }

  private static Kind kindOfStaying(List<Branch> branches) {
    if (branches.stream().anyMatch(it -> it.selected != null)) {
      return Kind.REPLACED;
    } else if (branches.stream().anyMatch(Branch::hasFailed)) {
      return Kind.UNJUDGED;
    }
    return branches.stream().anyMatch(Branch::isJudged) ? Kind.OTHER : Kind.TOMBSTONE_LEFT;
  }

  /** Judges a leaf and then its earlier revisions, which stay readable until a compaction. */
  private Branch branch(String id, JsonNode leaf) {
    boolean isJudged = false;
    boolean hasFailed = false;
    for (Iterator<JsonNode> each = readable(id, leaf); each.hasNext(); ) {
      JsonNode revision = each.next();
      if (!revision.has("_deleted")) {
        Verdict verdict = judge(() -> rule.judge().apply(StoredMessage.ofRevision(revision, db)));
        if (verdict.matches()) {
          return new Branch(leaf, revision, true, false);
        }
        isJudged = true;
        hasFailed |= verdict.failure() != null;
      }
    }
    return new Branch(leaf, null, isJudged, hasFailed);
  }

  /** A leaf and those of its ancestors that are still in the file, newest first. */
  private Iterator<JsonNode> readable(String id, JsonNode leaf) {
    String last = Revisions.of(leaf);
    List<String> history =
        Revisions.generation(last) == 1
            ? List.of()
            : read(id, last, "&revs=true")
                .map(it -> new Revisions(List.of((ObjectNode) it)).history(last))
                .orElse(List.of());
    Stream<JsonNode> earlier =
        history.stream()
            .skip(1)
            .map(it -> read(id, it, ""))
            .takeWhile(Optional::isPresent)
            .map(Optional::orElseThrow);
    return Stream.concat(Stream.of(leaf), earlier).iterator();
  }

  /** Empty if the revision is no longer in the file. */
  private Optional<JsonNode> read(String id, String revision, String options) {
    try {
      return Optional.of(couch.get(path + "/" + escape(id) + "?rev=" + escape(revision) + options));
    } catch (CouchException e) {
      if (e.isMissing() && !e.isMissingDatabase()) {
        return Optional.empty();
      }
      throw e;
    }
  }

  /** An attachment can go between the listing and the request for it. */
  private static Verdict judge(Supplier<Verdict> judgement) {
    try {
      return judgement.get();
    } catch (CouchException e) {
      if (e.isMissing() && !e.isMissingDatabase()) {
        return Verdict.failed(e.reason());
      }
      throw e;
    }
  }
}
