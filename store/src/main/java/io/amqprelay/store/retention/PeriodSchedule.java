package io.amqprelay.store.retention;

import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.RelayClock;
import io.amqprelay.client.connect.ErrorState;
import io.amqprelay.client.couch.Database;
import io.amqprelay.config.RetentionRule;
import io.amqprelay.message.json.DurationText;
import io.amqprelay.store.index.IndexRegistry;
import io.amqprelay.store.periods.Period;
import io.amqprelay.store.periods.PeriodDatabases;
import io.amqprelay.store.periods.PeriodList;
import io.amqprelay.store.view.FeedView;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes the periods under one name in time, records the time that passes, and has those that expire
 * dropped. One thread at a time runs its rounds; any thread may ask for its status.
 */
public final class PeriodSchedule {
  private static final Logger log = LoggerFactory.getLogger(PeriodSchedule.class);

  /** Also how long ahead a period is made. What a leader has not saved is lost with it. */
  private static final Duration BETWEEN_SAVES = Duration.ofMinutes(1);

  private final PeriodDatabases periods;
  private final RelayClock clock;
  private final ErrorState errors;
  private final PeriodDropper dropper;

  private @Nullable Reading saved;
  private Deadline nextSave;

  /** The date, and the clock that never steps, at one moment. */
  private record Reading(Instant date, long nanos) {}

  public PeriodSchedule(PeriodDatabases periods, IndexRegistry indexes) {
    this.periods = periods;
    clock = periods.clock();
    nextSave = clock.in(Duration.ZERO);
    dropper = new PeriodDropper(periods, indexes);
    errors = new ErrorState("retention of " + periods.name());
  }

  /** Null for a name that has no periods and no retention. */
  public @Nullable RetentionStatus status(@Nullable String otherError) {
    PeriodList list = periods.known();
    String cause = errors.cause();
    String error = cause != null ? cause : otherError;
    if (error == null && list.periods().isEmpty() && list.writing() == null) {
      return null;
    }
    return new RetentionStatus(periods.name(), list, dropper.dropped(), error);
  }

  /** {@code mayDrop} says whether this relay still leads, and the rule certainly stands. */
  public void round(@Nullable RetentionRule rule, boolean leader, BooleanSupplier mayDrop) {
    try {
      PeriodList list = periods.refresh(rule != null);
      if (leader && (rule != null || !list.equals(PeriodList.NONE))) {
        lead(list, rule, mayDrop);
      }
      errors.clear();
    } catch (RuntimeException e) {
      if (rule != null || !periods.known().periods().isEmpty()) {
        errors.report(e);
      } else {
        log.debug("it is not known whether {} has periods", periods.name(), e);
      }
    }
  }

  private void lead(PeriodList read, @Nullable RetentionRule rule, BooleanSupplier mayDrop) {
    PeriodList list = rule != null && read.equals(PeriodList.NONE) ? periods.begin(rule) : read;
    PeriodList next = advanced(list, rule, now());
    if (nextSave.passed() || next.differsFrom(list)) {
      next = save(rule);
    }
    if (rule != null) {
      openAhead(next, next.forWrites(rule));
    }
    dropper.round(next, period -> mayDrop.getAsBoolean() && isStillExpired(period, rule));
  }

  private Reading now() {
    return new Reading(clock.instant(), clock.nanos());
  }

  private boolean isStillExpired(Period period, @Nullable RetentionRule rule) {
    return advanced(periods.readResolved(), rule, now()).expired().contains(period);
  }

  private PeriodList advanced(PeriodList list, @Nullable RetentionRule rule, Reading now) {
    Reading last = saved;
    Duration measured =
        last != null && last.date.equals(list.time().seen())
            ? Duration.ofNanos(now.nanos - last.nanos)
            : Duration.ZERO;
    return list.at(list.time().advance(now.date, measured)).under(rule);
  }

  private PeriodList save(@Nullable RetentionRule rule) {
    PeriodList before = periods.readResolved();
    Reading now = now();
    List<Period> unlisted = rule == null ? List.of() : periods.leftOver(now.date);
    PeriodList after = periods.update(old -> advanced(old.with(unlisted), rule, now));
    saved = now;
    nextSave = clock.in(rule == null ? BETWEEN_SAVES : shortlyFor(after.forWrites(rule)));
    dropper.forgetForeign();
    if (after.shorter() != null && !Objects.equals(after.shorter(), before.shorter())) {
      log.warn(
          "retention of {}: keep {} takes effect in {}, unless it is changed back",
          periods.name(),
          DurationText.of(after.shorter().keep()),
          DurationText.of(after.delay()));
    }
    if (rule != null) {
      createPlain();
      periods.passOnRights(after.periods());
    }
    return after;
  }

  /** Periods copy its view, and readers need it, so it is made again if someone deletes it. */
  private void createPlain() {
    Database plain = periods.plain();
    plain.create();
    FeedView.ensure(plain);
  }

  private static Duration shortlyFor(RetentionRule rule) {
    return Collections.min(List.of(rule.period().dividedBy(2), BETWEEN_SAVES));
  }

  /** So that no write and no live stream waits for a period to be made. */
  private void openAhead(PeriodList list, RetentionRule rule) {
    Instant now = clock.instant();
    for (Instant time : List.of(now, now.plus(shortlyFor(rule)))) {
      Period period = Period.at(time, rule.period());
      if (!list.periods().contains(period)) {
        list = list.with(List.of(period));
        periods.open(period, rule);
      }
    }
  }
}
