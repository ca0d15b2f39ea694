package io.amqprelay.store.index;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Lists;
import io.amqprelay.client.couch.Database;
import io.amqprelay.store.StoredMessage;
import io.amqprelay.store.changes.ChangeFeed;
import java.time.Duration;

/** Reads a message database's changes as updates of its index. Not thread-safe. */
final class UpdateReader {
  static final int STEP = 5_000;

  private final Database messages;
  private final WrittenDocuments written;
  private final ChangeFeed withDocuments;
  private final ChangeFeed withoutDocuments;

  /** Whether this process wrote all of the last step, and so is likely to have the next. */
  private boolean ownWrites = true;

  UpdateReader(Database messages, WrittenDocuments written) {
    this.messages = messages;
    this.written = written;
    withDocuments = new ChangeFeed(messages, STEP, ChangeFeed.Detail.DOCUMENTS);
    withoutDocuments = new ChangeFeed(messages, STEP, ChangeFeed.Detail.REVISIONS);
  }

  ChangeFeed.Step<IndexContent.Update> after(String position) {
    ChangeFeed.Step<IndexContent.Update> step =
        ownWrites && !written.isEmpty() ? read(withoutDocuments, position) : null;
    if (step == null || !ownWrites) {
      step = read(withDocuments, position);
    }
    written.forget(Lists.transform(step.items(), IndexContent.Update::id));
    return step;
  }

  private ChangeFeed.Step<IndexContent.Update> read(ChangeFeed changes, String position) {
    ownWrites = true;
    return changes.after(
        position,
        Duration.ZERO,
        this::update,
        update -> update.entry() == null ? update.id().length() : update.entry().bytes());
  }

  private IndexContent.Update update(ChangeFeed.Change change) {
    JsonNode own = written.find(change);
    ownWrites &= own != null || change.deleted();
    return new IndexContent.Update(
        change.id(),
        change.deleted()
            ? null
            : IndexEntry.of(
                new StoredMessage(requireNonNullElse(own, change.document()), messages)),
        change.isFirst());
  }
}
