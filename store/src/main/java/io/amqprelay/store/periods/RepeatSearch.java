package io.amqprelay.store.periods;

import io.amqprelay.config.RetentionRule;
import io.amqprelay.message.document.DocumentIds;
import io.amqprelay.store.NewMessage;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Where else a message may be stored already. Its own database finds a repeat by the conflict of
 * ids, but the others have to be asked.
 *
 * @param plain whether to ask the plain database
 */
public record RepeatSearch(List<Period> periods, boolean plain) {
  private static final RepeatSearch NOWHERE = new RepeatSearch(List.of(), false);

  /** The farthest that a publisher's second copy is recognized from its first. */
  public static final Duration LONGEST_WINDOW = Duration.ofHours(1);

  /** Relays do not see a change of the config document at the same moment. */
  private static final Duration CONFIG_LAG = Duration.ofSeconds(5);

  /** How far from a message an earlier copy may be. */
  public enum Scope {
    /** Its id is new. */
    NONE,
    /** A publisher may have sent it twice. */
    NEAR,
    /** It may have been stored at any time. */
    ALL;

    public static Scope of(NewMessage message) {
      if (message.mayBeStored()) {
        return ALL;
      }
      return DocumentIds.isOfTime(message.id()) ? NONE : NEAR;
    }
  }

  /** For a message that is received at {@code time}. The rule is null where retention is off. */
  public static RepeatSearch of(
      Scope scope, Instant time, PeriodList list, @Nullable RetentionRule rule) {
    if (scope == Scope.NONE) {
      return NOWHERE;
    }
    Period own = rule == null ? null : Period.at(time, rule.period());
    Duration window = window(own);
    Instant from = time.minus(window);
    PeriodList.Writing writing = list.writing();
    boolean plainIsNear = writing == null || writing.since().plus(CONFIG_LAG).isAfter(from);
    return new RepeatSearch(
        list.periods().stream()
            .filter(it -> !it.equals(own))
            .filter(it -> scope == Scope.ALL || it.overlaps(from, time.plus(window)))
            .toList(),
        rule != null && (scope == Scope.ALL || plainIsNear));
  }

  /**
   * Whether the search for a message in {@code own}, which is null for the plain database, is sure
   * to cover a copy that is so much older. The scope is asked for only where it matters.
   */
  public static boolean covers(Duration older, @Nullable Period own, Supplier<Scope> scope) {
    return older.compareTo(window(own)) <= 0 || scope.get() == Scope.ALL;
  }

  private static Duration window(@Nullable Period own) {
    return own == null ? LONGEST_WINDOW : Collections.min(List.of(own.length(), LONGEST_WINDOW));
  }
}
