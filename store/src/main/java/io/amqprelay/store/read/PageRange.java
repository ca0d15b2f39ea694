package io.amqprelay.store.read;

import io.amqprelay.message.filter.DateRange;
import io.amqprelay.message.select.MessageContent;
import io.amqprelay.message.select.Selection;
import io.amqprelay.store.Cursor;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/** The positions that a query may take its messages from, and their order. */
record PageRange(long least, long most, @Nullable Cursor cursor, boolean descending) {
  /** Beyond this, microseconds do not fit a long. */
  private static final long FARTHEST_SECOND = 9_000_000_000_000L;

  static PageRange of(Selection selection, @Nullable Cursor cursor, boolean descending) {
    DateRange dates = selection.allDates();
    long least =
        micros(
            dates
                .start()
                .truncatedTo(
                    ChronoUnit.MILLIS)); // "received" is cut to milliseconds, and seq is not.
    long most = micros(dates.end().truncatedTo(ChronoUnit.MILLIS)) + 999;
    if (cursor != null && descending) {
      most = Math.min(most, cursor.seq());
    } else if (cursor != null) {
      least = Math.max(least, cursor.seq());
    }
    return new PageRange(least, most, cursor, descending);
  }

  private static long micros(Instant time) {
    long second = Math.max(-FARTHEST_SECOND, Math.min(FARTHEST_SECOND, time.getEpochSecond()));
    return second * 1_000_000 + time.getNano() / 1_000;
  }

  /** Its part from one {@code seq} to another, both included. */
  PageRange within(long first, long last) {
    return new PageRange(Math.max(least, first), Math.min(most, last), cursor, descending);
  }

  /** The position just before all that it can hold, in its order. No message has the empty id. */
  Cursor start() {
    return new Cursor(descending ? most + 1 : least, "");
  }

  boolean isEmpty() {
    return least > most;
  }

  Comparator<Cursor> order() {
    return descending ? Cursor.OLDEST_FIRST.reversed() : Cursor.OLDEST_FIRST;
  }

  boolean contains(MessageContent message) {
    long seq = message.seq();
    return seq >= least
        && seq <= most
        && (cursor == null
            || seq != cursor.seq()
            || order().compare(Cursor.of(message), cursor) > 0);
  }
}
