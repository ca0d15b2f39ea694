package io.amqprelay.store.index;

import io.amqprelay.client.couch.CouchException;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.store.StoredMessage;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.ObjLongConsumer;

/**
 * Takes an erasure's messages out of one index, by writing their blocks anew. An index that it
 * cannot mend is dropped. Not thread-safe.
 */
public final class IndexErasure {
  private static final int TRIES = 20;

  private final DatabaseIndex index;

  public IndexErasure(DatabaseIndex index) {
    this.index = index;
  }

  /** Runs a purge of these documents, and has the index follow it. */
  public void purge(List<String> ids, Runnable purge) {
    long before = IndexSource.read(index.messages()).purges();
    purge.run();
    // A purge of a conflict leaves its document, so each is read as it is now.
    List<IndexContent.Update> updates = new ArrayList<>();
    Iterator<String> id = ids.iterator();
    index
        .messages()
        .queries()
        .documentsWithIds(
            ids,
            document ->
                updates.add(
                    new IndexContent.Update(
                        id.next(),
                        IndexEntry.of(new StoredMessage(document, index.messages())),
                        false)));
    change(
        before, (state, purges) -> index.save(state.with(state.content().with(updates)), purges));
  }

  /**
   * Deletes the blocks that were replaced.
   *
   * @return whether there is an index, whose files are then to be compacted
   */
  public boolean finish() {
    return change(
        IndexSource.read(index.messages()).purges(),
        (state, purges) -> {
          // The index may still hold a message that was deleted before the erasure, and whose
          // tombstone has stayed.
          DatabaseIndex.Progress progress =
              new DatabaseIndex.Progress(state, !state.content().built());
          while (!progress.isAtEnd()) {
            progress = index.advance(progress.state());
          }
          index.deleteUnused(progress.state());
        });
  }

  /**
   * Returns false if the index is gone. One that has missed any of the earlier purges may hold
   * their messages.
   */
  private boolean change(long earlierPurges, ObjLongConsumer<IndexState> change) {
    for (int tried = 1; tried <= TRIES; tried++) {
      try {
        IndexSnapshot snapshot = index.snapshot(null);
        if (snapshot.state == null || snapshot.state.head().purges() < earlierPurges) {
          break;
        }
        change.accept(snapshot.state, snapshot.source.purges());
        return true;
      } catch (IndexMismatchException e) {
        index.forget();
      } catch (CouchException e) {
        if (!e.isConflict() && !e.isMissing()) {
          throw e;
        }
      }
    }
    drop();
    return false;
  }

  /** Passes over somebody's database that only has the name. */
  private void drop() {
    try {
      index.drop();
    } catch (ConfigException holdsOtherDocuments) {
      if (index.saved().head() != null) {
        throw holdsOtherDocuments;
      }
    } catch (CouchException e) {
      if (!e.isMissing()) {
        throw e;
      }
    }
  }
}
