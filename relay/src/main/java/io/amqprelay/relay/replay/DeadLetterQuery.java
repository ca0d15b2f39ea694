package io.amqprelay.relay.replay;

import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.select.Selection;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Which dead letters are meant.
 *
 * @param reason a group's reason or, where no group has exactly that, a part of it in any case
 * @param state as {@link DeadLetterState#word} gives it
 */
public record DeadLetterQuery(
    Selection selection, @Nullable String origin, @Nullable String reason, @Nullable String state) {
  /**
   * An empty value is an unset variable, and ignoring it would select more. An error starts with
   * {@code keyPrefix} and the option's name.
   */
  public static DeadLetterQuery of(
      Selection selection,
      @Nullable String origin,
      @Nullable String reason,
      @Nullable String state,
      String keyPrefix) {
    if ((origin != null && origin.isBlank()) || (reason != null && reason.isBlank())) {
      throw new ConfigException(
          keyPrefix + (reason != null && reason.isBlank() ? "reason" : "origin"),
          "is empty; give a value, or leave it out");
    } else if (state != null && !state.strip().matches("(?i)open|retried|dismissed")) {
      throw new ConfigException(keyPrefix + "state", "must be open, retried or dismissed");
    }
    return new DeadLetterQuery(
        selection,
        origin == null ? null : origin.replaceFirst("\r$", ""),
        reason == null ? null : reason.strip(),
        state == null ? null : state.strip().toLowerCase(Locale.ROOT));
  }

  /** Throws unless it says what it means, since an action on it would reach every dead letter. */
  public DeadLetterQuery explicit(String keyPrefix) {
    if (selection.isAll() && origin == null && reason == null && state == null) {
      throw new ConfigException(
          "say which dead letters, such as %1$sorigin NAME; for all that are open, say %1$sstate open"
              .formatted(keyPrefix));
    }
    return this;
  }
}
