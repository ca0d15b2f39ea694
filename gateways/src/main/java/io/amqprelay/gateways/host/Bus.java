package io.amqprelay.gateways.host;

import static java.util.Objects.requireNonNull;

import io.amqprelay.config.Config;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.relay.Relay;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.Broker;

/** One event exchange on one broker, and what all of a relay's gateways share there. */
final class Bus implements AutoCloseable {
  /** A larger event is stored like any other, and reaches no gateway. */
  static final int LARGEST_EVENT = 32 << 20;

  private final Relay relay;
  private final Broker broker;
  private final String exchange;
  private final Inbox inbox;
  private final Roster roster;

  Bus(Relay relay, Broker broker, String exchange) {
    this.relay = relay;
    this.broker = broker;
    this.exchange = exchange;
    inbox = new Inbox(broker, exchange);
    roster = new Roster(relay.installation().configDb());
  }

  boolean isOn(Broker otherBroker, String otherExchange) {
    return broker.equals(otherBroker) && exchange.equals(otherExchange);
  }

  /**
   * Makes sure that an event will be stored. Otherwise the broker could confirm one that only a
   * subscriber's queue holds, before the listener has declared its own.
   */
  void declareStorage(AmqpConnection link) {
    link.ensureExchange(exchange, "topic");
    Config config = requireNonNull(relay.config());
    ListenSpec builtIn = config.events().listener();
    if (config.listener(builtIn.id()).isEmpty()) {
      relay.declare(builtIn);
    }
  }

  Relay relay() {
    return relay;
  }

  Broker broker() {
    return broker;
  }

  String exchange() {
    return exchange;
  }

  Inbox inbox() {
    return inbox;
  }

  Roster roster() {
    return roster;
  }

  @Override
  public void close() {
    inbox.close();
    roster.close();
  }
}
