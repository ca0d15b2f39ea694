package io.amqprelay.store.index;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.store.changes.ChangeFeed;
import java.lang.ref.SoftReference;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * One message database's index in this process. Queries, the leader and an erasure share its state,
 * so each change is read once. Thread-safe.
 */
public final class DatabaseIndex {
  public static final String SUFFIX = "-index";

  private static final int STEP = UpdateReader.STEP;

  /** A query holds the blocks that no leader has saved yet. */
  private static final long UNSAVED_BYTES =
      Math.min(128 << 20, Runtime.getRuntime().maxMemory() / 6);

  private final Database messages;
  private final IndexDatabase saved;

  /** Held for one step or one save, so that queries and the leader take turns. */
  private final Lock lock = new ReentrantLock(true);

  private final UpdateReader updates;
  private volatile SoftReference<@Nullable IndexState> shared = new SoftReference<>(null);
  private volatile boolean suspect;

  DatabaseIndex(Database messages, BlockCache cache, WrittenDocuments written) {
    this.messages = messages.onQueryConnections();
    saved = new IndexDatabase(messages, cache);
    updates = new UpdateReader(this.messages, written);
  }

  public Database messages() {
    return messages;
  }

  public Database database() {
    return saved.db();
  }

  IndexDatabase saved() {
    return saved;
  }

  /**
   * The index as it is now. With a {@code distrust}, it is one that holds nothing, for that reason.
   */
  public IndexSnapshot snapshot(@Nullable String distrust) {
    try {
      return distrust != null ? absent(distrust, IndexSource.read(messages)) : read();
    } catch (RuntimeException e) {
      forget();
      throw e;
    }
  }

  private IndexSnapshot read() {
    IndexState known = shared.get();
    IndexHead head;
    try {
      head = saved.head();
    } catch (CouchException e) {
      if (!e.isDenied()) {
        throw e;
      }
      return absent("this user is no member of it", IndexSource.read(messages));
    }
    JsonNode whole =
        head == null
                || head.version() != IndexHead.VERSION
                || (known != null && stillServes(known, head))
            ? null
            : saved.wholeHead();
    IndexSource source = IndexSource.read(messages);
    String misfit =
        head == null
            ? "it does not exist yet; a relay builds it for the message database and allowed-dbs, and must be a CouchDB server admin to create it"
            : source.misfit(whole == null ? head : IndexHead.read(whole));
    if (misfit != null) {
      suspect = true;
      return absent(misfit, source);
    }
    IndexState state = whole == null ? requireNonNull(known) : saved.open(whole, source);
    if (!source.has(state.content().position())) {
      throw new IndexMismatchException("the database has been restored from a backup");
    }
    if (whole != null) {
      shared = new SoftReference<>(state);
    }
    return new IndexSnapshot(this, state, null, source, behind(state.content().position(), source));
  }

  /**
   * Another relay's newer head takes the place of this process's state, unless it is far behind
   * that.
   */
  private static boolean stillServes(IndexState known, IndexHead head) {
    return known.sharesPastWith(head)
        && (Objects.equals(known.head().revision(), head.revision())
            || known.updates() > ChangeFeed.updates(head.position()) + STEP);
  }

  private IndexSnapshot absent(String reason, IndexSource source) {
    return new IndexSnapshot(this, null, reason, source, behind(ChangeFeed.START, source));
  }

  long behind(String position, IndexSource source) {
    return !source.replicated() && ChangeFeed.updates(position) == source.updates()
        ? 0
        : ChangeFeed.countAfter(messages, position);
  }

  /** Drops this process's state, and has the leader look at the saved one. */
  public void forget() {
    shared = new SoftReference<>(null);
    suspect = true;
  }

  /** Whether a query has found the index missing or wrong since {@link #clearSuspicion}. */
  public boolean isSuspect() {
    return suspect;
  }

  void clearSuspicion() {
    suspect = false;
  }

  /**
   * The blocks with all changes up to now. Writers that outrun the reader must not keep it for
   * ever.
   */
  List<Block> catchUp(@Nullable IndexState from, long behind) {
    IndexState state = from;
    IndexContent content = from == null ? IndexContent.EMPTY : from.content();
    for (long allowed = 10 * (behind + STEP); ; ) {
      ChangeFeed.Step<IndexContent.Update> step;
      lock.lock();
      try {
        if (state != null) {
          state = furthest(state);
          content = state.content();
        }
        step = updates.after(content.position());
        content = content.after(step);
        if (state != null) {
          state = share(state.with(content));
        }
      } finally {
        lock.unlock();
      }
      allowed -= step.rows();
      if (step.isLast()) {
        return content.blocks();
      } else if (allowed < 0 || content.unsavedBytes() > UNSAVED_BYTES) {
        throw new ServerException(
            "the index %s is too far behind; try again when a relay's status shows that it has caught up"
                .formatted(database().name()));
      }
    }
  }

  private IndexState furthest(IndexState own) {
    IndexState other = shared.get();
    return other != null && other.sharesPastWith(own.head()) && other.updates() >= own.updates()
        ? other
        : own;
  }

  private IndexState share(IndexState state) {
    shared = new SoftReference<>(state);
    return state;
  }

  /** A saved state, and whether it has reached the end of the changes. */
  record Progress(IndexState state, boolean isAtEnd) {}

  /** Applies one step of changes, and saves. */
  Progress advance(IndexState from) {
    lock.lock();
    try {
      IndexState state = furthest(from);
      ChangeFeed.Step<IndexContent.Update> step = updates.after(state.content().position());
      return new Progress(
          save(state.with(state.content().after(step)), state.head().purges()), step.isLast());
    } finally {
      lock.unlock();
    }
  }

  IndexState save(IndexState state, long purges) {
    lock.lock();
    try {
      return share(saved.save(state, purges));
    } catch (RuntimeException e) {
      forget();
      throw e;
    } finally {
      lock.unlock();
    }
  }

  /**
   * Deletes the blocks that were replaced, or that no head came to name. Saving between the listing
   * and the deletion fails any writer that has written one of them and is about to name it.
   */
  void deleteUnused(IndexState state) {
    Map<String, String> listing = saved.listing();
    saved.deleteUnused(listing, save(state, state.head().purges()));
  }

  /** Throws a {@link ConfigException} if the database of the index's name holds other documents. */
  public void drop() {
    forget();
    saved.drop();
  }
}
