package io.amqprelay.relay.configdb;

import static io.amqprelay.relay.configdb.ConfigDocument.ID;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.concurrent.Backoff;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.Sleeper;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.client.couch.Revisions;
import io.amqprelay.config.ConfigMerge;
import io.amqprelay.message.json.Json;
import java.time.Duration;
import java.util.List;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads and writes the config document where its database has several copies. Each state that it
 * hands on is held by a quorum, includes every earlier one, and has its conflicts merged.
 * Thread-safe.
 */
final class ReplicatedConfig {
  private static final Logger log = LoggerFactory.getLogger(ReplicatedConfig.class);

  /** How long a write that missed the quorum is made again. */
  private static final Duration RETRYING = Duration.ofSeconds(5);

  /** How long a node that has met the others may take to learn of their databases. */
  private static final Duration REJOINING = Duration.ofSeconds(5);

  /** After so many lost races a change becomes a branch, or a busy writer could win them all. */
  private static final int MOST_RACES = 2;

  private static final int MOST_REMEMBERED = 16;

  /** The last revisions' contents. A merge needs an ancestor's, which compaction may drop. */
  private final TreeMap<String, ObjectNode> recent = new TreeMap<>(Revisions.ORDER);

  private final Database db;
  private final Supplier<ObjectNode> fallback;
  private final BiConsumer<String, ObjectNode> apply;
  private volatile Revisions seen = Revisions.NONE;
  private ObjectNode merged = Json.object();
  private @Nullable Deadline recreateDatabase;

  /**
   * Reads nothing yet.
   *
   * @param fallback what to write in place of a deleted document
   * @param apply takes each state, in order, with a text that differs between states
   */
  ReplicatedConfig(
      Database db, Supplier<ObjectNode> fallback, BiConsumer<String, ObjectNode> apply) {
    this.db = db;
    this.fallback = fallback;
    this.apply = apply;
  }

  Revisions seen() {
    return seen;
  }

  /** Whether a read, which needs no quorum, finds nothing new. */
  boolean isUnchanged() {
    Revisions last = seen;
    try {
      return !last.liveIds().isEmpty() && db.quorumReads().isUnchanged(ID, last);
    } catch (CouchException e) {
      if (e.isMissingDatabase()) {
        return false;
      }
      throw e;
    }
  }

  /** Reads from a quorum, and creates the document if that has none. */
  synchronized void refresh() {
    read();
    if (merged.isEmpty()) {
      edit(UnaryOperator.identity());
    }
  }

  /** Writes the merge and deletes the losers, unless another write comes between. */
  synchronized void resolveConflicts() {
    read();
    List<ObjectNode> live = seen.live();
    try {
      if (live.size() > 1 && !merged.equals(live.get(0))) {
        write(merged.deepCopy());
      }
      live.stream().skip(1).forEach(db::delete);
    } catch (CouchException e) {
      if (!e.isConflict()) {
        String message =
            "no queue is unbound or deleted until the config document's conflict is resolved: ";
        throw new CouchException(e.status(), e.reason(), message + e.getMessage(), e);
      }
    }
  }

  /** Returns once a quorum holds the change, which it may make several times. */
  synchronized void edit(UnaryOperator<ObjectNode> change) {
    Deadline deadline = Deadline.in(RETRYING);
    Backoff backoff = new Backoff(Duration.ofMillis(10), Duration.ofMillis(500));
    boolean sent = false;
    int racesLost = 0;
    while (true) {
      try {
        read();
        ObjectNode changed = change.apply(merged.isEmpty() ? fallback.get() : merged.deepCopy());
        List<ObjectNode> live = seen.live();
        if (live.isEmpty() || !changed.equals(live.get(0))) {
          // Even a write that is answered with a conflict may have reached one copy.
          sent = true;
          if (racesLost < MOST_RACES || live.isEmpty()) {
            write(changed.put("_id", ID));
          } else {
            writeBranch(changed);
          }
        }
        live.stream().skip(1).forEach(this::deleteMerged);
        return;
      } catch (ServerException e) {
        if (!sent) {
          throw e;
        }
        if (!(e instanceof CouchException couch) || couch.isDenied()) {
          throw unconfirmed(e);
        }
        boolean lostRace = couch.isConflict() && racesLost++ < MOST_RACES;
        if (!lostRace && deadline.passed()) {
          throw unconfirmed(e);
        }
        new Sleeper().sleep(backoff.next());
      }
    }
  }

  private static CouchException unconfirmed(ServerException failure) {
    return failure instanceof CouchException couch && couch.isDenied()
        ? couch
        : new CouchException(
            202,
            "the write is not confirmed",
            failure.getMessage() + "; the change may take effect all the same, so repeat it",
            failure);
  }

  private void write(ObjectNode document) {
    String parent = Revisions.of(document);
    db.write(document);
    if (parent.isEmpty()) {
      read();
    } else {
      accept(seen.withChild(parent, document));
    }
  }

  private void writeBranch(ObjectNode document) {
    String revision = db.quorumReads().writeBranch(seen, document);
    read();
    if (!seen.includes(revision)) {
      throw new ServerException("CouchDB has not taken the config document's revision " + revision);
    }
  }

  /** The change is saved by now, so a failure here only leaves the conflict to the next round. */
  private void deleteMerged(ObjectNode loser) {
    try {
      db.delete(loser);
    } catch (CouchException e) {
      log.debug("a merged revision of the config document is not deleted yet", e);
    }
  }

  private void read() {
    try {
      accept(db.quorumReads().read(ID, seen));
    } catch (CouchException e) {
      if (!e.isMissingDatabase() || !isDatabaseDeleted()) {
        throw e;
      }
      db.create();
      accept(db.quorumReads().read(ID, seen));
    }
    recreateDatabase = null;
  }

  /** A node that is back with an empty disk lacks the database until it has met the others. */
  private boolean isDatabaseDeleted() {
    if (!db.quorumReads().reachesMajority()) {
      recreateDatabase = null;
    } else if (recreateDatabase == null) {
      recreateDatabase = Deadline.in(REJOINING);
    }
    return recreateDatabase != null && recreateDatabase.passed();
  }

  private @Nullable ObjectNode content(String revision) {
    ObjectNode known = recent.get(revision);
    return known != null ? known : db.quorumReads().revision(ID, revision);
  }

  private void accept(Revisions tree) {
    List<String> live = tree.liveIds();
    if (!live.equals(seen.liveIds())) {
      ConfigMerge merge = MergedRevisions.of(tree, this::content);
      tree.live().forEach(leaf -> recent.put(Revisions.of(leaf), leaf));
      while (recent.size() > MOST_REMEMBERED) {
        recent.pollFirstEntry();
      }
      merged = merge.document();
      merge.warnings().forEach(it -> log.warn("config document: merging {}: {}", live, it));
    }
    seen = tree;
    if (!live.isEmpty()) {
      apply.accept(live.toString(), merged);
    }
  }
}
