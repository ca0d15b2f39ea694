package io.amqprelay.relay.twins;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.connect.ErrorState;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.json.Json;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows one database's changes, and deletes the twins among them. Not thread-safe. */
final class TwinScan {
  private static final Logger log = LoggerFactory.getLogger(TwinScan.class);

  /** A local document is in no view, count or changes feed, and goes with its database. */
  private static final String CHECKPOINT = "_local/amqp-relay-twins";

  private static final String START = "0";
  private static final int STEP = 10_000;
  private static final Duration BETWEEN_SAVES = Duration.ofSeconds(10);

  private final Database db;
  private final ErrorState errors;
  private @Nullable String position;
  private boolean unsaved;
  private Deadline nextSave = Deadline.now();
  private boolean refusalReported;

  TwinScan(Database db) {
    this.db = db;
    errors = new ErrorState("deleting twins in " + db.name());
  }

  /** False too while that is not known, as for a database that does not exist yet. */
  boolean isReplicated() {
    try {
      return db.bulkWrites().isReplicated();
    } catch (CouchException e) {
      log.debug("the shards of {} are not read; its writer reports why", db.name(), e);
      return false;
    }
  }

  /** Reads one step, and returns whether more changes wait. A step that fails is read again. */
  boolean step(BooleanSupplier leader) {
    try {
      boolean more = read(leader);
      saveIfDue();
      errors.clear();
      return more;
    } catch (RuntimeException e) {
      errors.report(e);
      return false;
    }
  }

  private boolean read(BooleanSupplier leader) {
    if (position == null) {
      position = requireNonNullElse(db.read(CHECKPOINT), Json.object()).path("since").asText(START);
    }
    AtomicInteger rows = new AtomicInteger();
    List<JsonNode> suspects = new ArrayList<>();
    String size = String.valueOf(STEP);
    Map<String, String> query =
        Map.of("style", "all_docs", "since", position, "limit", size, "seq_interval", size);
    ObjectNode end;
    try {
      end =
          db.queries()
              .query(
                  "_changes",
                  query,
                  null,
                  row -> {
                    rows.incrementAndGet();
                    if (TwinRevisions.mayHaveTwins(row)) {
                      suspects.add(row);
                    }
                  });
    } catch (CouchException e) {
      // CouchDB does not take the saved position.
      if (e.status() == 400) {
        position = START;
      }
      throw e;
    }
    for (JsonNode row : suspects) {
      if (!leader.getAsBoolean()) {
        return false;
      }
      TwinRevisions.among(leaves(row)).ifPresent(this::delete);
    }
    position = end.path("last_seq").asText(position);
    unsaved |= rows.get() > 0;
    return rows.get() == STEP;
  }

  /** The leaves as they are now, deleted ones too: the row may be out of date. */
  private List<JsonNode> leaves(JsonNode row) {
    ObjectNode body = Json.object();
    ArrayNode wanted = body.putArray("docs");
    row.path("changes")
        .forEach(
            leaf ->
                wanted
                    .addObject()
                    .put("id", row.path("id").asText())
                    .put("rev", leaf.path("rev").asText()));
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

  private void saveIfDue() {
    if (unsaved && nextSave.passed()) {
      nextSave = Deadline.in(BETWEEN_SAVES);
      db.update(CHECKPOINT, old -> old.put("since", position));
      unsaved = false;
    }
  }
}
