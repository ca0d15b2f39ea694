package io.amqprelay.store;

import java.util.Locale;

/** What has been done about a dead letter. The relay cannot know whether a retry has succeeded. */
public enum DeadLetterState {
  OPEN,
  /** A retry has begun to send it, and has not ended. It counts as open, and may have arrived. */
  SENDING,
  RETRIED,
  DISMISSED;

  /** As users see it. */
  public String word() {
    return (this == SENDING ? OPEN : this).name().toLowerCase(Locale.ROOT);
  }

  public boolean isOpen() {
    return this == OPEN || this == SENDING;
  }
}
