package io.amqprelay.store.periods;

import io.amqprelay.config.RetentionRule;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The periods under one database name, and the retention that is in force for them. It follows the
 * config document, but a shorter {@code keep} only after a delay.
 *
 * @param periods in the order of their ends
 * @param keep null for ever
 * @param writing null while messages go to the plain database
 * @param shorter a {@code keep} that waits to take effect
 */
public record PeriodList(
    List<Period> periods,
    @Nullable Duration keep,
    @Nullable Writing writing,
    @Nullable ShorterKeep shorter,
    ObservedTime time) {
  /** Of a name that has never had retention. */
  public static final PeriodList NONE =
      new PeriodList(List.of(), null, null, null, ObservedTime.startingAt(Instant.EPOCH));

  private static final Duration LONGEST_DELAY = Duration.ofDays(1);

  /** Messages go to periods of this length, and none has gone to the plain database since. */
  public record Writing(Duration period, Instant since) {}

  /** The config document has had this {@code keep} since a date. */
  public record ShorterKeep(Duration keep, Instant since) {}

  public PeriodList {
    periods = periods.stream().distinct().sorted().toList();
  }

  /** The first list of a name, where {@code existing} may be left from a lost one. */
  public static PeriodList first(Collection<Period> existing, RetentionRule rule, Instant now) {
    return NONE.with(existing).at(ObservedTime.startingAt(now)).under(rule);
  }

  public PeriodList with(Collection<Period> more) {
    return withPeriods(Stream.concat(periods.stream(), more.stream()).toList());
  }

  public PeriodList without(Period gone) {
    return withPeriods(periods.stream().filter(it -> !it.equals(gone)).toList());
  }

  private PeriodList withPeriods(List<Period> others) {
    return new PeriodList(others, keep, writing, shorter, time);
  }

  /**
   * This list at a later time. It forgets the gaps that end before any period or shorter {@code
   * keep} that waits.
   */
  public PeriodList at(ObservedTime later) {
    Instant oldest =
        Stream.concat(
                periods.stream().map(Period::end), Stream.ofNullable(shorter).map(it -> it.since))
            .min(Instant::compareTo)
            .orElse(later.seen());
    return new PeriodList(periods, keep, writing, shorter, later.withoutGapsBefore(oldest));
  }

  /** The list under the config document's rule, which is null where retention is off. */
  public PeriodList under(@Nullable RetentionRule rule) {
    if (rule == null) {
      return new PeriodList(periods, null, null, null, time);
    }
    Instant since = writing == null ? time.seen() : writing.since;
    ShorterKeep wanted =
        shorter != null && shorter.keep.equals(rule.keep())
            ? shorter
            : new ShorterKeep(rule.keep(), time.seen());
    return keepsMoreThan(rule) && time.since(wanted.since).compareTo(delay()) < 0
        ? new PeriodList(periods, keep, new Writing(forWrites(rule).period(), since), wanted, time)
        : new PeriodList(
            periods, rule.keep(), new Writing(NONE.forWrites(rule).period(), since), null, time);
  }

  private boolean keepsMoreThan(RetentionRule rule) {
    return !periods.isEmpty() && (keep == null || keep.compareTo(rule.keep()) > 0);
  }

  /**
   * The rule with the period that messages go to now. While a shorter {@code keep} waits, its short
   * periods are not dropped, and "90s" in place of "90d" would make 8,640 databases in a day. A
   * period is never longer than {@code keep}, or an expired message in it would conflict with a new
   * one of its id.
   */
  public RetentionRule forWrites(RetentionRule rule) {
    Duration least = RetentionRule.defaultPeriod(delay());
    Duration period = Collections.min(List.of(rule.period(), rule.keep()));
    return new RetentionRule(
        rule.keep(), keepsMoreThan(rule) && period.compareTo(least) < 0 ? least : period);
  }

  /** How long a shorter {@code keep} waits: a day, or the one in force if that is less. */
  public Duration delay() {
    return keep == null ? LONGEST_DELAY : Collections.min(List.of(keep, LONGEST_DELAY));
  }

  /** The periods whose {@code keep} has been seen to pass. */
  public List<Period> expired() {
    return periods.stream()
        .filter(it -> keep != null && time.since(it.end()).compareTo(keep) >= 0)
        .toList();
  }

  /**
   * Those of {@link #expired} that a second clock finds as old. If only the leader's clock is
   * ahead, the other relays still write to periods that it takes for ended.
   */
  public List<Period> expiredAlsoAt(Instant otherClock) {
    List<Period> kept = kept(otherClock);
    return expired().stream().filter(it -> !kept.contains(it)).toList();
  }

  /** When a period is due to be dropped, also by a {@code keep} that waits; null for never. */
  public @Nullable Instant expiry(Period period) {
    Instant inForce = keep == null ? null : time.after(period.end(), keep);
    if (shorter == null) {
      return inForce;
    }
    Instant sooner =
        Collections.max(
            List.of(time.after(shorter.since, delay()), time.after(period.end(), shorter.keep)));
    return inForce == null ? sooner : Collections.min(List.of(inForce, sooner));
  }

  /** The least {@code seq} that reads return. */
  public long oldestSeq(Instant now) {
    return keep == null ? Long.MIN_VALUE : Period.seqOf(now.minus(keep));
  }

  public boolean shows(long seq, Instant now) {
    return seq >= oldestSeq(now);
  }

  /** The periods that may have messages that reads return. */
  public List<Period> kept(Instant now) {
    return periods.stream().filter(it -> Period.seqOf(it.end()) > oldestSeq(now)).toList();
  }

  /** Whether more has changed than that time has passed. */
  public boolean differsFrom(PeriodList earlier) {
    ObservedTime then = new ObservedTime(earlier.time.seen(), time.gaps());
    return time.seen().isBefore(then.seen())
        || !earlier.equals(new PeriodList(periods, keep, writing, shorter, then));
  }

  /**
   * A message from before this is not written; null if any is. A longer {@code keep} in the rule
   * counts at once, though no leader has noted it yet.
   */
  public @Nullable Instant oldestKept(@Nullable RetentionRule rule, Instant now) {
    if (rule == null || (keep == null && !periods.isEmpty())) {
      return null;
    }
    return now.minus(keep == null ? rule.keep() : Collections.max(List.of(keep, rule.keep())));
  }

  /** Two conflicting lists as one, which drops nothing sooner than either. */
  PeriodList merge(PeriodList other) {
    boolean ownIsLonger = keep == null || (other.keep != null && keep.compareTo(other.keep) >= 0);
    PeriodList longer = ownIsLonger ? this : other;
    return new PeriodList(
        with(other.periods).periods,
        longer.keep,
        longer.writing,
        shorter != null && shorter.equals(other.shorter) ? shorter : null,
        time.merge(other.time));
  }
}
