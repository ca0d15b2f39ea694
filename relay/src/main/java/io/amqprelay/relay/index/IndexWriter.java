package io.amqprelay.relay.index;

import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Changes one index. Each write leaves it right, so a relay may die at any point, and two may write
 * at once. Not thread-safe.
 */
final class IndexWriter {
  private static final Logger log = LoggerFactory.getLogger(IndexWriter.class);

  private final Database messages;
  private final IndexDatabase index;
  private final ChangeReader changes;

  IndexWriter(Database messages, IndexDatabase index, RecentWrites recent) {
    this.messages = messages;
    this.index = index;
    changes = new ChangeReader(messages, recent);
  }

  /** Why the index must be built again; null if it need not be. */
  static @Nullable String outdated(IndexHead head, IndexSource source) {
    if (!source.isSourceOf(head)) {
      return "the database has been replaced";
    } else if (source.purges() > head.purges()) {
      return "documents have been purged";
    }
    return head.isMostlyReplaced() ? "most of its messages have been deleted or changed" : null;
  }

  /** Starts an empty index, or starts over on one whose head is missing. */
  IndexHead create() {
    index.create();
    String mark = IndexSource.mark(messages);
    return index.save(IndexHead.empty(mark, IndexSource.read(messages).purges()));
  }

  void discard(String reason) {
    index.drop();
    log.info("building the index of {} again: {}", messages.name(), reason);
  }

  /** The head after a step, and whether that reached the end of the changes. */
  record Progress(IndexHead head, int rows, boolean isAtEnd) {}

  /** Indexes one step of changes. It changes the head's open segment, even if it fails. */
  Progress step(IndexHead head, boolean replicated) {
    ChangeReader.Step step = changes.read(head.checkpoint());
    if (step.rows() == 0 && head.built()) {
      return new Progress(head, 0, true);
    }
    Map<String, IndexEntry> earlier = index.replacedBy(step, head, replicated);
    step.changes().forEach(it -> head.open().put(it.entry(), earlier.get(it.entry().id())));
    IndexHead next = head.after(step);
    try {
      IndexHead saved = index.save(next.open().isFull() ? index.seal(next) : next);
      if (saved.segments() > head.segments()) {
        index.warm(IndexView.BY_FEED);
      }
      boolean isOwn = saved.checkpoint().equals(step.checkpoint());
      return new Progress(saved, step.rows(), step.isLast() && isOwn);
    } catch (CouchException e) {
      if (e.status() == 413) {
        changes.shrink();
      }
      throw e;
    }
  }
}
