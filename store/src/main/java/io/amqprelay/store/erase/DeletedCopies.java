package io.amqprelay.store.erase;

import io.amqprelay.client.couch.Database;
import io.amqprelay.message.select.Selection;
import io.amqprelay.store.StoredMessage;
import io.amqprelay.store.changes.ChangeFeed;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Finds the tombstones whose id is that of a selected message in another database of the name, as
 * when the leader has deleted a repeat. Once compacted, such a tombstone says nothing else of what
 * it was.
 */
record DeletedCopies(List<Database> databases, Selection selection) {
  private static final int STEP = 1_000;

  /** It must run before the selected messages are purged. */
  Set<String> ids() {
    Set<String> ids = new HashSet<>();
    for (Database db : databases.size() > 1 ? databases : List.<Database>of()) {
      db.unlessDeleted(() -> ids.addAll(idsIn(db)), false);
    }
    return ids;
  }

  private Set<String> idsIn(Database db) {
    Set<String> ids = new HashSet<>();
    ChangeFeed changes = new ChangeFeed(db, STEP, ChangeFeed.Detail.REVISIONS);
    String position = ChangeFeed.START;
    for (boolean done = db.queries().info().path("doc_del_count").asLong() == 0; !done; ) {
      ChangeFeed.Step<ChangeFeed.Change> step = changes.after(position);
      List<String> deleted =
          step.items().stream()
              .filter(ChangeFeed.Change::deleted)
              .map(ChangeFeed.Change::id)
              .toList();
      for (Database other : deleted.isEmpty() ? List.<Database>of() : databases) {
        other.unlessDeleted(() -> ids.addAll(selectedAmong(deleted, other)), false);
      }
      position = step.position();
      done = step.isLast();
    }
    return ids;
  }

  private Set<String> selectedAmong(List<String> ids, Database db) {
    Set<String> selected = new HashSet<>();
    db.queries()
        .documentsWithIds(
            ids,
            document -> {
              if (document.isObject()
                  && StoredMessage.judge(selection, new StoredMessage(document, db)).matches()) {
                selected.add(document.path("_id").asText());
              }
              return true;
            });
    return selected;
  }
}
