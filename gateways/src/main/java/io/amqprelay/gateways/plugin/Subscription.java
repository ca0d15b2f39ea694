package io.amqprelay.gateways.plugin;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import java.util.Optional;

/** A durable subscriber's subscription to one topic. */
public interface Subscription {
  String topic();

  String id();

  /** What the gateway subscribed it with. It is shared, and must not be changed. */
  JsonNode data();

  /** The latest failed delivery on any relay, to within a minute. Subscribing again clears it. */
  Optional<Failure> lastFailure();

  /** When a delivery first succeeded after {@link #lastFailure}, on any relay. */
  default Optional<Instant> recovered() {
    return Optional.empty();
  }

  /** Whether a delivery ended in {@link Outcome#disable}. Subscribing again clears it. */
  default boolean disabled() {
    return false;
  }

  record Failure(Instant at, String reason) {}
}
