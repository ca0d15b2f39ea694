package io.amqprelay.store.follow;

import static java.util.Objects.requireNonNull;

import io.amqprelay.client.couch.Database;
import io.amqprelay.message.select.Selection;
import io.amqprelay.store.StoredMessage;
import io.amqprelay.store.changes.ChangeFeed;
import io.amqprelay.store.changes.DocumentSize;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Follows one database's messages that a selection {@link Selection#covers covers}. It goes by
 * {@code _changes}, since a write can land behind one with a later {@code seq}. Not thread-safe.
 */
final class DatabaseFollower {
  private static final int STEP = 1_000;

  private record Listed(StoredMessage message, @Nullable String position) {}

  private final Database db;
  private final Selection selection;
  private final @Nullable RepeatFilter repeats;
  private final ChangeFeed changes;
  private String position;
  private boolean atEnd;
  private long changesRead;

  private DatabaseFollower(
      Database db, Selection selection, String position, @Nullable RepeatFilter repeats) {
    this.db = db;
    this.selection = selection;
    this.position = position;
    this.repeats = repeats;
    changes =
        new ChangeFeed(
            db,
            STEP,
            repeats == null
                ? ChangeFeed.Detail.DOCUMENTS
                : ChangeFeed.Detail.DOCUMENTS_AND_POSITIONS);
  }

  /**
   * {@code isWritten} says whether the database may have changed lately. A cluster rewinds over its
   * last changes whenever a node goes away, so those are read first, to know them again.
   */
  static DatabaseFollower fromNow(Database db, Selection selection, boolean isWritten) {
    boolean replicated = db.isReplicated();
    List<ChangeFeed.Change> before =
        replicated && isWritten
            ? new ChangeFeed(db, STEP, ChangeFeed.Detail.REVISIONS).newest().items()
            : List.of();
    String position = ChangeFeed.now(db);
    return new DatabaseFollower(
        db, selection, position, replicated ? new RepeatFilter(position, before) : null);
  }

  static DatabaseFollower from(Database db, Selection selection, String position) {
    return new DatabaseFollower(db, selection, position, null);
  }

  /** For a database that is newer than the reader. */
  static DatabaseFollower fromStart(Database db, Selection selection) {
    return new DatabaseFollower(
        db,
        selection,
        ChangeFeed.START,
        db.isReplicated() ? new RepeatFilter(ChangeFeed.START, List.of()) : null);
  }

  /**
   * CouchDB's sequence. A follower that starts here misses nothing that {@link #next} has not
   * returned.
   */
  String position() {
    return position;
  }

  /** Whether the last step read all that its copies of the database had. */
  boolean isAtEnd() {
    return atEnd;
  }

  /** How many changes it has read, selected or not. */
  long changesRead() {
    return changesRead;
  }

  /** The next messages; none if none is stored within the wait. See {@link RepeatFilter}. */
  List<StoredMessage> next(Duration wait) {
    ChangeFeed.Step<Listed> step =
        changes.after(
            position,
            wait,
            change -> {
              StoredMessage message = new StoredMessage(change.document(), db);
              return selection.covers(message) ? new Listed(message, change.position()) : null;
            },
            it -> DocumentSize.of(it.message.document()));
    List<StoredMessage> found =
        step.items().stream()
            .filter(
                it ->
                    repeats == null
                        || repeats.isNew(requireNonNull(it.position), it.message.document()))
            .map(Listed::message)
            .toList();
    position = step.position();
    atEnd = step.isLast();
    changesRead += step.rows();
    if (repeats != null) {
      repeats.reached(position);
    }
    return found;
  }
}
