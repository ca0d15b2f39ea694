package io.amqprelay.message.filter;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.DurationText;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeParseException;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A range of time that includes both of its ends. */
public record DateRange(Instant start, Instant end) {
  public static final DateRange ALWAYS = new DateRange(Instant.MIN, Instant.MAX);

  /** In a URL's query, the + of an offset arrives as a space. */
  private static final Pattern SPACE_FOR_PLUS =
      Pattern.compile("(?<=T[0-9:.]{5,18}) (?=[0-9]{2}:[0-9]{2}$)");

  /**
   * From an ISO instant or the start of an ISO day in UTC; null sets no bound.
   *
   * @throws ConfigException starting with {@code key}, if it is neither
   */
  public static DateRange since(@Nullable String date, String key) {
    return date == null
        ? ALWAYS
        : new DateRange(parse(date, LocalTime.MIN, ZoneOffset.UTC, key), Instant.MAX);
  }

  /** Like {@link #since}, but up to an instant or the end of a day. */
  public static DateRange until(@Nullable String date, String key) {
    return date == null
        ? ALWAYS
        : new DateRange(Instant.MIN, parse(date, LocalTime.MAX, ZoneOffset.UTC, key));
  }

  /**
   * A query's {@code since} and {@code until}, which may also be {@code today}, {@code yesterday}
   * or a time before {@code now}, such as {@code 2h}. Days are those of its zone. An error starts
   * with {@code keyPrefix} and that name.
   */
  public static DateRange ofQuery(
      @Nullable String since, @Nullable String until, String keyPrefix, ZonedDateTime now) {
    DateRange range;
    try {
      range =
          new DateRange(
              since == null
                  ? Instant.MIN
                  : parse(resolve(since, now), LocalTime.MIN, now.getZone(), keyPrefix + "since"),
              until == null
                  ? Instant.MAX
                  : parse(resolve(until, now), LocalTime.MAX, now.getZone(), keyPrefix + "until"));
    } catch (ConfigException e) {
      throw new ConfigException(
          e.getMessage() + ", or a time ago such as 90s, 15m, 2h or 7d, or today or yesterday");
    }
    // Other ends may cross by chance, as a program's last position and a time ago do.
    if (isAgo(since) && isAgo(until) && range.start.isAfter(range.end)) {
      throw new ConfigException(
          keyPrefix + "since", "must be longer ago than " + keyPrefix + "until; swap the two");
    }
    return range;
  }

  private static boolean isAgo(@Nullable String date) {
    return date != null && DurationText.parse(date) != null;
  }

  /** Puts a query's date into ISO form. */
  private static String resolve(String date, ZonedDateTime now) {
    String word = date.strip().toLowerCase(Locale.ROOT);
    if (word.equals("today") || word.equals("yesterday")) {
      LocalDate today = now.toLocalDate();
      return (word.equals("today") ? today : today.minusDays(1)).toString();
    }
    Duration ago = DurationText.parse(date);
    return ago == null
        ? SPACE_FOR_PLUS.matcher(date.strip()).replaceFirst("+")
        : now.toInstant().minus(ago).toString();
  }

  private static Instant parse(String text, LocalTime timeOfDay, ZoneId zone, String key) {
    String date = text.strip();
    try {
      if (date.contains(":")) {
        return OffsetDateTime.parse(date).toInstant();
      }
      ZonedDateTime time = LocalDate.parse(date).atTime(timeOfDay).atZone(zone);
      // Some zones repeat a day's last hour.
      return (timeOfDay.equals(LocalTime.MAX) ? time.withLaterOffsetAtOverlap() : time).toInstant();
    } catch (DateTimeParseException e) {
      throw new ConfigException(
          key, "must be a day such as 2026-12-25, or an instant such as 2026-12-25T10:00:00Z");
    }
  }

  /** The time that is in both. */
  public DateRange and(DateRange other) {
    return new DateRange(
        start.isAfter(other.start) ? start : other.start,
        end.isBefore(other.end) ? end : other.end);
  }

  /** Whether a stored document was received within them. */
  public boolean cover(JsonNode document) {
    try {
      return equals(ALWAYS) || contain(Instant.parse(document.path("received").asText()));
    } catch (DateTimeParseException foreignDocument) {
      return false;
    }
  }

  public boolean contain(Instant time) {
    return !time.isBefore(start) && !time.isAfter(end);
  }
}
