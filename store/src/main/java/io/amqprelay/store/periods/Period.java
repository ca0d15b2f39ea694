package io.amqprelay.store.periods;

import io.amqprelay.message.json.DurationText;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The time whose messages share a database. The database's name tells both start and length, so
 * periods of different lengths may overlap, and never share a database.
 */
public record Period(Instant start, Duration length) implements Comparable<Period> {
  private static final DateTimeFormatter START =
      DateTimeFormatter.ofPattern("uuuuMMdd't'HHmmss'z'", Locale.ROOT).withZone(ZoneOffset.UTC);

  private static final Comparator<Period> BY_END =
      Comparator.comparing(Period::end).thenComparing(Period::start);

  /** Periods are counted from 1970, so all relays agree on them. */
  public static Period at(Instant time, Duration length) {
    long second = time.getEpochSecond();
    return new Period(
        Instant.ofEpochSecond(second - Math.floorMod(second, length.toSeconds())), length);
  }

  /** The time of a document's {@code seq}. */
  public static Instant timeOf(long seq) {
    return Instant.EPOCH.plus(seq, ChronoUnit.MICROS);
  }

  public static long seqOf(Instant time) {
    return time.getEpochSecond() * 1_000_000 + time.getNano() / 1_000;
  }

  /** Null unless the text is exactly the {@link #id} of a period. */
  public static @Nullable Period parse(String id) {
    String[] parts = id.split("-", -1);
    Duration length = parts.length == 2 ? DurationText.parse(parts[1]) : null;
    if (length == null || length.isZero()) {
      return null;
    }
    try {
      Period period = at(START.parse(parts[0], Instant::from), length);
      return period.id().equals(id) ? period : null;
    } catch (DateTimeParseException e) {
      return null;
    }
  }

  /** Null unless {@code database} is named as a period of {@code db}. */
  public static @Nullable Period ofDatabase(String db, String database) {
    return database.startsWith(db + "-") ? parse(database.substring(db.length() + 1)) : null;
  }

  /** Such as {@code 20261224t000000z-7d}. */
  public String id() {
    return START.format(start) + "-" + DurationText.of(length);
  }

  /** Its database under a message database's name. */
  public String nameUnder(String db) {
    return db + "-" + id();
  }

  /** The first moment after it. */
  public Instant end() {
    return start.plus(length);
  }

  public boolean hasEndedBy(Instant time) {
    return !end().isAfter(time);
  }

  public boolean contains(Instant time) {
    return overlaps(time, time);
  }

  /** Both ends are included. */
  public boolean overlaps(Instant from, Instant to) {
    return end().isAfter(from) && !start.isAfter(to);
  }

  /** By their ends, which is the order in which they expire. */
  @Override
  public int compareTo(Period other) {
    return BY_END.compare(this, other);
  }
}
