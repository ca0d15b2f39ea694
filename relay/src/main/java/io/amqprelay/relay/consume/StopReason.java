package io.amqprelay.relay.consume;

/** Why a consumer takes no more deliveries. */
public sealed interface StopReason {
  /** The relay wanted it so, and there is nothing to report. */
  record Planned() implements StopReason {}

  /** The next message is larger than the relay may or can take. */
  record Oversized(long bytes) implements StopReason {}

  /** A message came without an offset from a queue that was taken for a stream. */
  record MissingOffset() implements StopReason {}

  /** The broker cancelled the consumer or closed its channel. */
  record Broken(String cause) implements StopReason {}
}
