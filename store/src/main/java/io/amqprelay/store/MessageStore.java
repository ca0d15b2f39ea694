package io.amqprelay.store;

import com.google.common.collect.AbstractIterator;
import io.amqprelay.message.select.Selection;
import java.util.List;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The messages under one database name, in the order of their {@code seq}. A read has all that was
 * stored before it began, and nothing that is deleted or has expired. Thread-safe; each method
 * throws {@link ServerException} where it cannot give that answer.
 */
public interface MessageStore {
  String name();

  /**
   * Whether a relay or an import has ever stored here. A store that does not exist reads as empty.
   */
  boolean exists();

  /** A way to store messages, which touches no server yet. The observer hears of each write. */
  Appender appender(Appender.Observer observer);

  /** The message with this {@code _id}; null if there is none. */
  @Nullable StoredMessage get(String id);

  MessagePage page(PageQuery query);

  /**
   * {@code read} gets the number of further messages that were looked at, and may throw to stop the
   * count.
   */
  MessageCount count(CountQuery query, LongConsumer read);

  /**
   * The paths of a selection's newest messages, each with up to so many values. {@code read} is as
   * for a count.
   */
  FieldList fields(Selection selection, int values, LongConsumer read);

  /** Up to {@code limit} feeds that start with the prefix, after the end of an earlier list. */
  FeedList feeds(String prefix, @Nullable Cursor after, int limit);

  /**
   * Follows what is stored after a {@link MessageFollower#position}, or from now for null. A wrong
   * position fails the follower's first step with CouchDB's 400.
   */
  MessageFollower follow(Selection selection, @Nullable String position);

  DeadLetterStates states();

  /**
   * Removes messages from CouchDB's files for good, expired ones too. It may be run again after a
   * failure.
   */
  List<ErasureReport> erase(ErasureRequest request);

  /** What the store has on disk. */
  DiskUse diskUse();

  /** How many messages a feed has. */
  default long count(String feed) {
    return feeds(feed, null, 1).feeds().stream()
        .filter(it -> it.feed().equals(feed))
        .mapToLong(FeedList.Feed::count)
        .sum();
  }

  /** The query's page and all that follow it. Each is read when it is asked for. */
  default Iterable<MessagePage> pages(PageQuery first) {
    return () ->
        new AbstractIterator<>() {
          private @Nullable PageQuery next = first;

          @Override
          protected @Nullable MessagePage computeNext() {
            if (next == null) {
              return endOfData();
            }
            MessagePage page = page(next);
            next = page.next() == null ? null : first.withCursor(page.next());
            return page;
          }
        };
  }
}
