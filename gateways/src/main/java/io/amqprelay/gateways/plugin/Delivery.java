package io.amqprelay.gateways.plugin;

import java.time.Instant;

/** One attempt to hand a message to a durable subscriber. */
public interface Delivery {
  Message message();

  Subscription subscription();

  /** Lets the subscriber know a repeat: the same on each retry, and new for each replay. */
  String id();

  /** When a relay first took the message from the broker. It is the same on each retry. */
  Instant received();
}
