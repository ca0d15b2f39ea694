package io.amqprelay.store.periods;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * The time that leaders have seen pass, on a clock that never steps. A clock that jumps forward
 * looks just like a time in which no relay ran, so neither counts towards a period's expiry.
 *
 * @param seen the date on the leader's clock when it last looked
 * @param gaps the dates that no leader saw pass, by their ends
 */
public record ObservedTime(Instant seen, List<Gap> gaps) {
  /** The two clocks are not read at the same instant. */
  private static final Duration TOLERANCE = Duration.ofMillis(250);

  private static final int MAX_GAPS = 100;

  /** The dates between two readings of the clock. */
  public record Gap(Instant from, Instant to) {
    Duration length() {
      return Duration.between(from, to);
    }
  }

  static ObservedTime startingAt(Instant now) {
    return new ObservedTime(now, List.of());
  }

  /** {@code measured} is how much time is known to have passed since {@link #seen}. */
  public ObservedTime advance(Instant now, Duration measured) {
    List<Gap> next = new ArrayList<>();
    // A clock that has been set back will pass the later dates again.
    gaps.stream()
        .filter(gap -> gap.from().isBefore(now))
        .forEach(gap -> next.add(new Gap(gap.from(), Collections.min(List.of(gap.to(), now)))));
    Instant expected = seen.plus(measured);
    if (now.isAfter(expected.plus(TOLERANCE))) {
      next.add(new Gap(expected, now));
    }
    while (next.size() > MAX_GAPS) {
      // The oldest gap joins the next one. A gap that moves to a later date lets no period expire
      // sooner.
      Duration oldest = next.remove(0).length();
      next.set(0, new Gap(next.get(0).from().minus(oldest), next.get(0).to()));
    }
    return new ObservedTime(now, List.copyOf(next));
  }

  /** How much time has certainly passed since a date. It is negative for a date to come. */
  public Duration since(Instant date) {
    Duration passed = Duration.between(date, seen);
    for (Gap gap : gaps) {
      if (gap.to().isAfter(date)) {
        passed =
            passed.minus(Duration.between(Collections.max(List.of(gap.from(), date)), gap.to()));
      }
    }
    return passed;
  }

  /** The date at which so much time will have passed since {@code date}, if no gap follows. */
  public Instant after(Instant date, Duration time) {
    return seen.plus(time).minus(since(date));
  }

  ObservedTime withoutGapsBefore(Instant date) {
    return new ObservedTime(seen, gaps.stream().filter(gap -> gap.to().isAfter(date)).toList());
  }

  /** Joins two leaders' records into one by which no more time has passed than by either record. */
  ObservedTime merge(ObservedTime other) {
    return new ObservedTime(
        Collections.min(List.of(seen, other.seen)),
        Stream.concat(gaps.stream(), other.gaps.stream())
            .distinct()
            .sorted(Comparator.comparing(Gap::to))
            .toList());
  }
}
