package io.amqprelay.message.where;

import org.jspecify.annotations.Nullable;

/**
 * What a condition says of a message.
 *
 * @param failure why it can say neither yes nor no; it quotes nothing of the message
 * @param cost the work that it took, as a number of characters read
 */
public record Verdict(boolean matches, @Nullable String failure, long cost) {
  public static final Verdict MATCH = new Verdict(true, null, 0);
  public static final Verdict NO_MATCH = new Verdict(false, null, 0);

  public static Verdict of(boolean matches) {
    return matches ? MATCH : NO_MATCH;
  }

  public static Verdict failed(String why) {
    return new Verdict(false, "where cannot judge the message: " + why, 0);
  }

  Verdict withCost(long cost) {
    return new Verdict(matches, failure, cost);
  }
}
