package io.amqprelay.relay.read;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.config.filter.DateRange;
import io.amqprelay.config.filter.Filter;
import io.amqprelay.config.json.Json;
import io.amqprelay.config.where.Where;
import io.amqprelay.relay.couch.DatabaseQueries;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/**
 * Which messages of a feed to read. Each {@code with} gives a changed copy.
 *
 * @param limit a page has no more than this, nor than {@link Feeds#PAGE_LIMIT}
 * @param cursor the last page's {@code next}, or null to start at the feed's end
 */
public record FeedQuery(
    String feed,
    int limit,
    @Nullable Cursor cursor,
    Filter filter,
    Where where,
    DateRange dates,
    boolean newestFirst) {
  /** Beyond this, microseconds do not fit a long. */
  private static final long FARTHEST_SECOND = 9_000_000_000_000L;

  public FeedQuery {
    if (limit < 1) {
      throw new IllegalArgumentException("a page needs room for a message");
    }
    limit = Math.min(limit, Feeds.PAGE_LIMIT);
  }

  /** The newest messages of a feed. */
  public static FeedQuery newest(String feed, int limit) {
    return new FeedQuery(feed, limit, null, Filter.ALL, Where.ALL, DateRange.ALWAYS, true);
  }

  public static FeedQuery oldest(String feed, int limit) {
    return new FeedQuery(feed, limit, null, Filter.ALL, Where.ALL, DateRange.ALWAYS, false);
  }

  public FeedQuery withCursor(@Nullable Cursor next) {
    return new FeedQuery(feed, limit, next, filter, where, dates, newestFirst);
  }

  public FeedQuery withFilter(Filter other) {
    return new FeedQuery(feed, limit, cursor, other, where, dates, newestFirst);
  }

  public FeedQuery withWhere(Where other) {
    return new FeedQuery(feed, limit, cursor, filter, other, dates, newestFirst);
  }

  /** Whether a message within its dates may still be left out, so that a page must search. */
  boolean searches() {
    return filter.readsBody() || !where.isAll();
  }

  /** These dates apply in addition to the filter's. */
  public FeedQuery withDates(DateRange other) {
    return new FeedQuery(feed, limit, cursor, filter, where, other, newestFirst);
  }

  /** The keys of the view to read; null if no message can be in them. */
  DatabaseQueries.@Nullable KeyRange range() {
    DateRange both = dates.and(filter.dates());
    long least = micros(both.start());
    // "received" is cut to milliseconds, and seq is not.
    long most = micros(both.end().truncatedTo(ChronoUnit.MILLIS)) + 999;
    long start = newestFirst ? most : least;
    String startId = null;
    if (cursor != null && (newestFirst ? cursor.seq() <= most : cursor.seq() >= least)) {
      start = cursor.seq();
      startId = cursor.id();
    }
    JsonNode end = Json.array().add(feed).add(newestFirst ? least : most);
    return start < least || start > most
        ? null
        : new DatabaseQueries.KeyRange(
            Json.array().add(feed).add(start), startId, end, newestFirst);
  }

  private static long micros(Instant time) {
    long second = Math.max(-FARTHEST_SECOND, Math.min(FARTHEST_SECOND, time.getEpochSecond()));
    return second * 1_000_000 + time.getNano() / 1_000;
  }
}
