package io.amqprelay.store.repeats;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.json.Json;
import io.amqprelay.store.changes.ChangeFeed;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Deletes the twins of one replicated database. Not thread-safe. */
final class Twins {
  private static final Logger log = LoggerFactory.getLogger(Twins.class);

  private final Database db;
  private boolean refusalReported;

  Twins(Database db) {
    this.db = db;
  }

  void deleteAmong(ChangeFeed.Change change) {
    if (TwinRevisions.mayHaveTwins(change.revisions())) {
      TwinRevisions.among(leaves(change)).ifPresent(this::delete);
    }
  }

  /** The leaves as they are now, deleted ones too: the change may be out of date. */
  private List<JsonNode> leaves(ChangeFeed.Change change) {
    List<JsonNode> leaves = new ArrayList<>();
    db.queries()
        .leaves(
            change.revisions().stream()
                .map(rev -> Json.object().put("id", change.id()).put("rev", rev))
                .toList(),
            leaves::add);
    return leaves;
  }

  private void delete(TwinRevisions twins) {
    try {
      // The winner may be on one copy only, while a loser is what the acked write left on a quorum.
      db.bulkWrites().replicate(List.of(twins.winner()));
      twins.losers().forEach(db::delete);
    } catch (CouchException e) {
      if (e.isDenied()) {
        reportRefusal(e);
      } else if (!e.isConflict()) {
        // After a conflict the document has changed, and so comes again in _changes.
        throw e;
      }
    }
  }

  private void reportRefusal(CouchException refusal) {
    if (!refusalReported) {
      refusalReported = true;
      log.warn(
          "{} forbids deleting the twin of a message, so twins stay there as conflicts: {}",
          db.name(),
          refusal.reason());
    }
  }
}
