package io.amqprelay.store.retention;

import io.amqprelay.store.DiskUse;
import io.amqprelay.store.periods.PeriodList;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What {@code keep} will come to on disk at the present rate. A pure function. */
final class DiskProjection {
  /**
   * About what the files of a period, its index and its view take with next to no message. It grows
   * with the number of periods, and not with time.
   */
  static final long EMPTY_PERIOD_BYTES = 128 << 10;

  /** The present rate is that of the last day, or of the last periods if those are longer. */
  private static final Duration RECENT = Duration.ofDays(1);

  /** A fair sample has this time and these messages, or lasts {@link #RECENT} or half of keep. */
  private static final Duration FAIR_TIME = Duration.ofHours(1);

  private static final int FAIR_MESSAGES = 100;

  private DiskProjection() {}

  /**
   * Null without retention, and until there is a fair sample. A period stays until its last message
   * has expired, so at most {@code keep} and one period are on disk.
   */
  static @Nullable Long of(List<DiskUse.Part> parts, PeriodList list, Instant now) {
    if (list.keep() == null || list.writing() == null) {
      return null;
    }
    Duration period = list.writing().period();
    Instant since = now.minus(Collections.max(List.of(RECENT, period)));
    Instant first = now;
    long bytes = 0;
    long messages = 0;
    for (DiskUse.Part part : parts) {
      if (part.start() != null
          && part.end() != null
          && part.end().isAfter(since)
          && part.start().isBefore(now)) {
        bytes += part.messages() == 0 ? 0 : Math.max(0, part.totalBytes() - EMPTY_PERIOD_BYTES);
        messages += part.messages();
        first = Collections.min(List.of(first, part.start()));
      }
    }
    // Retention may have been turned on in the middle of the first period.
    Instant began = list.writing().since();
    Duration measured =
        Duration.between(
            began.isAfter(first) && began.isBefore(first.plus(period)) ? began : first, now);
    Duration needed = messages < FAIR_MESSAGES ? RECENT : FAIR_TIME;
    if (measured.compareTo(Collections.min(List.of(needed, list.keep().dividedBy(2)))) < 0) {
      return null;
    }
    Duration onDisk = list.keep().plus(period);
    return (long) ((double) bytes * onDisk.toMillis() / measured.toMillis())
        + EMPTY_PERIOD_BYTES * onDisk.dividedBy(period);
  }
}
