package io.amqprelay.gateways.lifecycle;

import static java.util.Objects.requireNonNull;

import io.amqprelay.config.Config;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.gateways.durable.SubscriptionRegistry;
import io.amqprelay.gateways.live.LiveEventQueue;
import io.amqprelay.relay.Relay;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.Broker;

/** The event exchange on one broker, and what all of a relay's gateways share there. */
record EventExchange(
    Relay relay,
    Broker broker,
    String name,
    LiveEventQueue liveQueue,
    SubscriptionRegistry registry) {
  static EventExchange open(Relay relay, Broker broker, String name) {
    var registry = new SubscriptionRegistry(relay.installation().configDb());
    return new EventExchange(relay, broker, name, new LiveEventQueue(broker, name), registry);
  }

  /**
   * Makes sure that an event will be stored. Otherwise the broker could confirm one that only a
   * subscriber's queue holds, before the listener has declared its own.
   */
  void prepareForPublishing(AmqpConnection connection) {
    connection.ensureExchange(name, "topic");
    Config config = requireNonNull(relay.config());
    ListenSpec builtIn = config.events().listener();
    if (config.listener(builtIn.id()).isEmpty()) {
      relay.declare(builtIn);
    }
    // After an outage, this relay's own subscribers must not miss the events that waited.
    liveQueue.awaitBound();
  }

  void close() {
    liveQueue.close();
    registry.close();
  }
}
