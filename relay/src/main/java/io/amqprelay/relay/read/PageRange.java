package io.amqprelay.relay.read;

import io.amqprelay.message.filter.DateRange;
import io.amqprelay.relay.index.FeedWindow;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/** The positions that a page may take its messages from, and their order. */
record PageRange(long least, long most, @Nullable Cursor cursor, boolean descending) {
  /** Beyond this, microseconds do not fit a long. */
  private static final long FARTHEST_SECOND = 9_000_000_000_000L;

  private static final Comparator<Cursor> ASCENDING =
      Comparator.comparingLong(Cursor::seq).thenComparing(Cursor::id, FeedWindow.BYTE_ORDER);

  static PageRange of(FeedQuery query) {
    DateRange dates = query.selection().dates().and(query.selection().filter().dates());
    long least = micros(dates.start());
    // "received" is cut to milliseconds, and seq is not.
    long most = micros(dates.end().truncatedTo(ChronoUnit.MILLIS)) + 999;
    Cursor cursor = query.cursor();
    if (cursor != null && query.newestFirst()) {
      most = Math.min(most, cursor.seq());
    } else if (cursor != null) {
      least = Math.max(least, cursor.seq());
    }
    return new PageRange(least, most, cursor, query.newestFirst());
  }

  private static long micros(Instant time) {
    long second = Math.max(-FARTHEST_SECOND, Math.min(FARTHEST_SECOND, time.getEpochSecond()));
    return second * 1_000_000 + time.getNano() / 1_000;
  }

  /** Its part from one {@code seq} to another, both included. */
  PageRange within(long first, long last) {
    return new PageRange(Math.max(least, first), Math.min(most, last), cursor, descending);
  }

  /** The position before all others that it can hold, in its order. */
  Cursor start() {
    return new Cursor(descending ? most + 1 : least - 1, "");
  }

  boolean isEmpty() {
    return least > most;
  }

  Comparator<Cursor> order() {
    return descending ? ASCENDING.reversed() : ASCENDING;
  }

  boolean contains(Cursor position) {
    return position.seq() >= least
        && position.seq() <= most
        && (cursor == null || order().compare(position, cursor) > 0);
  }
}
