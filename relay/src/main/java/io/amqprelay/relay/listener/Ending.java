package io.amqprelay.relay.listener;

/** Why an intake takes no more deliveries. */
sealed interface Ending {
  /** The relay wanted it so, and there is nothing to report. */
  record Planned() implements Ending {}

  /** The next message is larger than the relay may or can take. */
  record Oversized(long bytes) implements Ending {}

  /** The broker cancelled the consumer or closed its channel. */
  record Broken(String cause) implements Ending {}
}
