package io.amqprelay.store.erase;

import static io.amqprelay.client.couch.AdminRequests.escape;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.couch.AdminRequests;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.where.Verdict;
import io.amqprelay.store.changes.ChangeFeed;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Finds the revisions to purge by reading all of {@code _changes}. The index would be quicker, but
 * it knows neither conflicts nor tombstones, and may be missing. Not thread-safe.
 */
final class ErasureScan {
  private static final int STEP = 500;
  private static final String BODY_DIGEST = "/_attachments/body/digest";

  /**
   * What is to be purged from a database.
   *
   * @param judge whether a revision is selected; it may read the winner's attachments
   * @param readsBody whether {@code judge} does
   * @param tombstones whether deleted documents go too, though they cannot be judged
   */
  record Rule(Function<JsonNode, Verdict> judge, boolean readsBody, boolean tombstones) {}

  /** What the scan makes of a document. */
  enum Kind {
    SELECTED,
    TOMBSTONE_PURGED,
    TOMBSTONE_LEFT,
    UNJUDGED,
    OTHER
  }

  /**
   * One document.
   *
   * @param revisions the leaves to purge. The selected one is last, so that after a crash the next
   *     scan still finds the others.
   * @param received when a selected message was received
   */
  record Finding(
      Kind kind, String id, List<String> revisions, long seq, String received, String routingKey) {
    Finding(Kind kind, String id, List<String> revisions) {
      this(kind, id, revisions, 0, "", "");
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
    String winning = winner.path("_rev").asText();
    List<String> losers = new ArrayList<>(change.revisions());
    losers.remove(winning);
    List<String> all = new ArrayList<>(losers);
    all.add(winning);

    Verdict verdict = judge(() -> rule.judge().apply(winner));
    if (verdict.matches()) {
      return selected(id, all, winner);
    }
    boolean unjudged = verdict.failure() != null;
    // A conflict that is selected goes alone: the winner is then another message.
    List<String> selected = new ArrayList<>();
    for (String loser : losers) {
      verdict = judge(() -> judgeLoser(id, loser, winner));
      unjudged |= verdict.failure() != null;
      if (verdict.matches()) {
        selected.add(loser);
      }
    }
    if (!selected.isEmpty()) {
      return selected(id, selected, revision(id, selected.get(0)));
    } else if (change.deleted()) {
      return rule.tombstones()
          ? new Finding(Kind.TOMBSTONE_PURGED, id, all)
          : new Finding(Kind.TOMBSTONE_LEFT, id, List.of());
    }
    return new Finding(unjudged ? Kind.UNJUDGED : Kind.OTHER, id, List.of());
  }

  private static Finding selected(String id, List<String> revisions, JsonNode message) {
    return new Finding(
        Kind.SELECTED,
        id,
        revisions,
        message.path("seq").asLong(),
        message.path("received").asText(),
        message.path("routing_key").asText());
  }

  private Verdict judgeLoser(String id, String revision, JsonNode winner) {
    JsonNode loser = revision(id, revision);
    JsonNode digest = loser.at(BODY_DIGEST);
    return rule.readsBody() && !digest.isMissingNode() && !digest.equals(winner.at(BODY_DIGEST))
        ? Verdict.failed("a conflict has an attachment of its own")
        : rule.judge().apply(loser);
  }

  private JsonNode revision(String id, String revision) {
    return couch.get(path + "/" + escape(id) + "?rev=" + escape(revision));
  }

  /** A revision or an attachment can go between the listing and the request for it. */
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
