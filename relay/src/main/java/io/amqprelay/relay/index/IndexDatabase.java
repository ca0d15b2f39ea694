package io.amqprelay.relay.index;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.client.couch.DatabaseQueries;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The database {@code <db>-index}, and the requests to it. Thread-safe. */
final class IndexDatabase {
  static final String SUFFIX = "-index";

  private static final Pattern OWN_ID = Pattern.compile("head|segment-[0-9]{10}|_design/index-.*");

  private final Database messages;
  private final Database db;

  IndexDatabase(Database messages) {
    this.messages = messages;
    db = messages.withSuffix(SUFFIX);
  }

  Database db() {
    return db;
  }

  /** Null if there is no index yet. */
  @Nullable IndexHead head() {
    try {
      JsonNode head = db.read(IndexHead.ID);
      return head == null || !head.has("checksum") ? null : IndexHead.read(head);
    } catch (CouchException e) {
      if (e.isMissingDatabase()) {
        return null;
      }
      throw e;
    }
  }

  IndexHead save(IndexHead head) {
    ObjectNode json = head.toJson();
    db.write(json);
    return IndexHead.read(json);
  }

  /** Writes the open segment, or takes the one that another leader or a lost write put there. */
  IndexHead seal(IndexHead head) {
    ObjectNode segment = head.sealed();
    try {
      db.write(segment);
      return head.endingWith(segment);
    } catch (CouchException e) {
      JsonNode first = e.isConflict() ? db.read(head.nextSegmentId()) : null;
      if (first == null) {
        throw e;
      }
      return head.endingWith(first);
    }
  }

  /**
   * Creates what is missing of the database and its views. It has one shard, since a look-up then
   * costs one read, and a copy that has a segment has it for every view.
   */
  void create() {
    db.createUnsharded(messages);
    checkOwn();
    restoreViews();
  }

  /** Writes the design documents that are missing. */
  void restoreViews() {
    IndexView.designs().forEach((id, design) -> db.update(id, old -> old.isEmpty() ? design : old));
  }

  void drop() {
    checkOwn();
    db.drop();
  }

  private void checkOwn() {
    List<String> foreign = new ArrayList<>();
    db.queries()
        .queryWhile(
            "_all_docs",
            Map.of(),
            null,
            row -> {
              if (!OWN_ID.matcher(row.path("id").asText()).matches()) {
                foreign.add(row.path("id").asText());
              }
              return foreign.isEmpty();
            });
    if (!foreign.isEmpty()) {
      throw new ConfigException(
          "%s holds other documents, such as %s, so it is left alone; move them, and delete it"
              .formatted(db.name(), foreign.get(0)));
    }
  }

  /**
   * Has CouchDB bring a view, and the others of its design document, up to date in the background.
   */
  void warm(IndexView view) {
    db.queries().refresh(view.view());
  }

  /** The sum of the tags of the segments up to this number, in the copy that the views read. */
  private long checksum(DatabaseQueries.View tags, long segments) {
    List<JsonNode> sums = new ArrayList<>();
    db.queries().rowsOf(tags, Json.object().put("endkey", segments), sums::add);
    return sums.isEmpty() ? 0 : sums.get(0).path("value").asLong();
  }

  /** Whether there are segments after the head's. */
  boolean hasMoreThan(IndexHead head) {
    return checksum(IndexView.TAGS.view(), Long.MAX_VALUE) != head.checksum();
  }

  /**
   * Throws unless the views have the head's segments. They do not where one was deleted, where a
   * copy lags, where two leaders wrote one segment and the other won, or during a rebuild.
   */
  void verify(IndexHead head) {
    if (head.segments() > 0
        && checksum(IndexView.TAGS.view(), head.segments()) != head.checksum()) {
      throw new IndexMismatchException("its views do not have the segments that its head names");
    }
  }

  /**
   * The same for {@link IndexView#BY_FEED} as far as it is built, which spares waiting for more.
   */
  void verifyFeeds(IndexHead head) {
    if (checksum(IndexView.TAGS.view().asBuilt(), head.segments()) != head.checksum()) {
      verify(head);
    }
  }

  /** The last entries of these documents in the head's sealed segments. */
  Map<String, IndexEntry> entries(IndexHead head, List<String> ids) {
    Map<String, IndexEntry> found = new HashMap<>();
    if (!ids.isEmpty() && head.segments() > 0) {
      verify(head);
      // A key's rows come in the order of the segments' ids, so the last one stays.
      db.queries()
          .rowsOfKeys(
              IndexView.BY_DOCUMENT.view(),
              ids,
              row -> {
                if (row.at("/value/0").asLong() <= head.segments()) {
                  found.put(row.path("key").asText(), IndexEntry.read(row.at("/value/1")));
                }
              });
    }
    return found;
  }

  /**
   * The entries that a step's changes replace. A first revision is new to the index unless {@code
   * _changes} repeats itself, which a cluster's does whenever it moves to another copy.
   */
  Map<String, IndexEntry> replacedBy(ChangeReader.Step step, IndexHead head, boolean replicated) {
    if (step.rewound() && !replicated) {
      throw new IndexMismatchException("the changes of " + messages.name() + " have started over");
    }
    return entries(
        head,
        step.changes().stream()
            .filter(change -> replicated || !change.isFirst())
            .map(change -> change.entry().id())
            .filter(id -> !head.open().has(id))
            .toList());
  }
}
