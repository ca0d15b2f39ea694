package io.amqprelay.gateways.plugin;

import java.time.Duration;

/** How a {@link Delivery} ended. A reason is shown to operators, so it must hold no secret. */
public sealed interface Outcome {
  /** The subscriber has the message. */
  static Outcome delivered() {
    return new Delivered();
  }

  /** The subscriber does not want this message. */
  static Outcome skipped() {
    return new Skipped();
  }

  /**
   * Try again, with backoff from 1 second up to 5 minutes. The message waits in the broker. After
   * 24 hours it is rejected, with the last reason.
   */
  static Outcome retry(String reason) {
    return new Retry(reason, Duration.ZERO);
  }

  /** Like {@link #retry(String)}, and no sooner than this. */
  static Outcome retry(String reason, Duration atLeast) {
    return new Retry(reason, atLeast);
  }

  /** Give up now: the message goes to the rejected database, with the reason. */
  static Outcome reject(String reason) {
    return new Reject(reason);
  }

  /**
   * The subscriber is gone. Its subscription gets neither this message nor any other until it is
   * made again. The messages stay in their feed.
   */
  static Outcome disable(String reason) {
    return new Disable(reason);
  }

  record Delivered() implements Outcome {}

  record Skipped() implements Outcome {}

  record Retry(String reason, Duration atLeast) implements Outcome {}

  record Reject(String reason) implements Outcome {}

  record Disable(String reason) implements Outcome {}
}
