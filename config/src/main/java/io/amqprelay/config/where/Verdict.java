package io.amqprelay.config.where;

import org.jspecify.annotations.Nullable;

/**
 * What a condition says of a message.
 *
 * @param failure why it can say neither yes nor no; it quotes nothing of the message
 */
public record Verdict(boolean matches, @Nullable String failure) {
  public static final Verdict MATCH = new Verdict(true, null);
  public static final Verdict NO_MATCH = new Verdict(false, null);

  public static Verdict of(boolean matches) {
    return matches ? MATCH : NO_MATCH;
  }

  public static Verdict failed(String why) {
    return new Verdict(false, "where cannot judge the message: " + why);
  }
}
