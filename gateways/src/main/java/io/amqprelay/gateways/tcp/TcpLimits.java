package io.amqprelay.gateways.tcp;

import java.time.Duration;

/** What one TCP gateway's clients may take, beside the bytes that {@code MemoryBudget} limits. */
final class TcpLimits {
  static final int MIB = 1 << 20;
  static final int CONNECTIONS = 4_096;
  static final int SUBSCRIPTIONS_PER_CONNECTION = 1_000;
  static final int SUBSCRIPTIONS = 100_000;

  /** Each topic with subscribers costs a binding on the broker. */
  static final int TOPICS = 10_000;

  static final int UNWRITTEN_BYTES_PER_CONNECTION = 8 * MIB;
  static final Duration FRAME_TIMEOUT = Duration.ofSeconds(30);

  /** For a large frame, while other connections wait to read theirs. */
  static final Duration CONTENDED_FRAME_TIMEOUT = Duration.ofSeconds(5);

  private TcpLimits() {}
}
