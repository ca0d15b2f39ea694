package io.amqprelay.store.repeats;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.json.Json;
import io.amqprelay.store.changes.ChangeFeed;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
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
    ObjectNode body = Json.object();
    ArrayNode wanted = body.putArray("docs");
    change
        .revisions()
        .forEach(revision -> wanted.addObject().put("id", change.id()).put("rev", revision));
    List<JsonNode> leaves = new ArrayList<>();
    db.queries()
        .query(
            "_bulk_get",
            Map.of("latest", "true", "revs", "true"),
            body,
            result ->
                result
                    .path("docs")
                    .valueStream()
                    .filter(it -> it.has("ok"))
                    .forEach(it -> leaves.add(it.path("ok"))));
    return leaves;
  }

  private void delete(TwinRevisions twins) {
    try { // The winner may be on one copy only, while a loser is what the acked write left on a
      // quorum.
      db.bulkWrites().replicate(List.of(twins.winner()));
      twins.losers().forEach(db::delete);
    } catch (CouchException e) {
      if (e.isDenied()) {
        reportRefusal(e);
      } else if (!e
          .isConflict()) { // After a conflict the document has changed, and so comes again in
        // _changes.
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
