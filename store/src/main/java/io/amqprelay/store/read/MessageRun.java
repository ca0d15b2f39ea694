package io.amqprelay.store.read;

import io.amqprelay.client.couch.Database;
import io.amqprelay.message.select.MessageContent;
import io.amqprelay.store.index.Block;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Some messages of one database that can be read in order: those of a block, or of one feed in the
 * view.
 *
 * @param range holds all of them
 * @param whole the block, if the range has all of it; its summary may then answer for it
 */
record MessageRun(PageRange range, Database db, @Nullable Block whole, Reader reader) {
  /**
   * Hands over at least the messages in the range that the query selects or cannot judge, until
   * {@code each} returns false.
   */
  interface Reader {
    void forEach(Predicate<MessageContent> each);
  }
}
