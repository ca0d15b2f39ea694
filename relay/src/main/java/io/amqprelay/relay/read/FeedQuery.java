package io.amqprelay.relay.read;

import io.amqprelay.message.filter.DateRange;
import io.amqprelay.message.filter.Filter;
import io.amqprelay.message.where.Where;
import org.jspecify.annotations.Nullable;

/**
 * One page of a selection. Each {@code with} gives a changed copy.
 *
 * @param limit a page has no more than this, nor than {@link Feeds#PAGE_LIMIT}
 * @param cursor the last page's {@code next}, or null for the first page
 */
public record FeedQuery(
    Selection selection, int limit, @Nullable Cursor cursor, boolean newestFirst) {
  public FeedQuery {
    if (limit < 1) {
      throw new IllegalArgumentException("a page needs room for a message");
    }
    limit = Math.min(limit, Feeds.PAGE_LIMIT);
  }

  /** The newest messages of a feed. */
  public static FeedQuery newest(String feed, int limit) {
    return new FeedQuery(Selection.ofFeed(feed), limit, null, true);
  }

  public static FeedQuery oldest(String feed, int limit) {
    return new FeedQuery(Selection.ofFeed(feed), limit, null, false);
  }

  public FeedQuery withLimit(int other) {
    return new FeedQuery(selection, other, cursor, newestFirst);
  }

  public FeedQuery withCursor(@Nullable Cursor next) {
    return new FeedQuery(selection, limit, next, newestFirst);
  }

  public FeedQuery withFilter(Filter other) {
    return new FeedQuery(selection.withFilter(other), limit, cursor, newestFirst);
  }

  public FeedQuery withWhere(Where other) {
    return new FeedQuery(selection.withWhere(other), limit, cursor, newestFirst);
  }

  /** These dates apply in addition to the filter's. */
  public FeedQuery withDates(DateRange other) {
    return new FeedQuery(selection.withDates(other), limit, cursor, newestFirst);
  }
}
