package io.amqprelay.store;

import io.amqprelay.message.select.Selection;
import org.jspecify.annotations.Nullable;

/**
 * One page of a selection. Each {@code with} gives a changed copy.
 *
 * @param limit a page has no more than this, nor than {@link #MAX_LIMIT}
 * @param cursor the last page's {@code next}, or null for the first page
 */
public record PageQuery(
    Selection selection, int limit, @Nullable Cursor cursor, boolean newestFirst) {
  public static final int MAX_LIMIT = 1_000;

  public PageQuery {
    if (limit < 1) {
      throw new IllegalArgumentException("a page needs room for a message");
    }
    limit = Math.min(limit, MAX_LIMIT);
  }

  /** The newest messages of a feed. */
  public static PageQuery newest(String feed, int limit) {
    return new PageQuery(Selection.ofFeed(feed), limit, null, true);
  }

  public PageQuery withLimit(int other) {
    return new PageQuery(selection, other, cursor, newestFirst);
  }

  public PageQuery withCursor(@Nullable Cursor next) {
    return new PageQuery(selection, limit, next, newestFirst);
  }
}
