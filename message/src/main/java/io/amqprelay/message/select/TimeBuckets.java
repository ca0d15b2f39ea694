package io.amqprelay.message.select;

import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.DurationText;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import org.jspecify.annotations.Nullable;

/**
 * Spans of one length on the clocks of a time zone. Days start at midnight there, and weeks on
 * Monday.
 */
public record TimeBuckets(Duration length, ZoneId zone) {
  /** 1970 began on a Thursday. */
  private static final long FIRST_MONDAY = Duration.ofDays(4).toSeconds();

  /**
   * Null without a length. The zone is UTC by default.
   *
   * @throws ConfigException starting with {@code keyPrefix} and {@code per} or {@code tz}
   */
  public static @Nullable TimeBuckets parse(
      @Nullable String per, @Nullable String zone, String keyPrefix) {
    Duration length = per == null ? null : DurationText.parse(per);
    if (per == null) {
      return null;
    } else if (length == null || length.isZero()) {
      throw new ConfigException(
          keyPrefix + "per", "must be a whole number and s, m, h or d, such as 15m, 1h or 7d");
    }
    return new TimeBuckets(length, zone(zone, keyPrefix));
  }

  /** UTC for null. An error starts with {@code keyPrefix} and {@code tz}. */
  public static ZoneId zone(@Nullable String written, String keyPrefix) {
    if (written == null) {
      return ZoneOffset.UTC;
    }
    // In a URL's query, the + of an offset arrives as a space.
    String name = written.replaceFirst("^ (?=[0-9])", "+").strip();
    try {
      return ZoneId.of(
          ZoneId.getAvailableZoneIds().stream()
              .filter(name::equalsIgnoreCase)
              .findFirst()
              .orElse(name));
    } catch (DateTimeException e) {
      throw new ConfigException(
          keyPrefix + "tz", "must be a zone such as Europe/Berlin, or an offset such as +02:00");
    }
  }

  /**
   * The second since 1970 at which the span of a {@code seq} starts. An hour that the clocks repeat
   * is two spans.
   */
  public long startOf(long seq) {
    long second = Math.floorDiv(seq, 1_000_000);
    ZoneOffset offset = zone.getRules().getOffset(Instant.ofEpochSecond(second));
    long local = second + offset.getTotalSeconds();
    long start =
        local
            - Math.floorMod(
                local
                    - (length.toSeconds() % Duration.ofDays(7).toSeconds() == 0 ? FIRST_MONDAY : 0),
                length.toSeconds());
    return zone.getRules().isFixedOffset()
        ? start - offset.getTotalSeconds()
        : ZonedDateTime.ofLocal(
                LocalDateTime.ofEpochSecond(start, 0, ZoneOffset.UTC),
                zone,
                length.toHours() > 1 ? null : offset)
            .toEpochSecond();
  }
}
