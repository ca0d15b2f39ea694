package io.amqprelay.gateways.durable;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Envelope;
import io.amqprelay.config.EventSettings;
import io.amqprelay.gateways.AmqpEvents;
import io.amqprelay.gateways.BuiltInDelivery;
import io.amqprelay.gateways.GatewayContext;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.message.document.AmqpMessage;
import io.amqprelay.message.document.AmqpProperties;
import io.amqprelay.message.document.ReceivedMessage;
import io.amqprelay.message.json.Digest;
import io.amqprelay.message.json.Json;
import java.time.Instant;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A message from a durable subscription's queue, as the broker gave it. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record PendingDelivery(
    SubscriptionDocument subscription,
    RetryState retryState,
    Message message,
    String exchange,
    BasicProperties properties,
    byte[] body)
    implements BuiltInDelivery {

  /** Null for a message on another topic, which a binding with a wildcard lets in. */
  static @Nullable PendingDelivery of(
      SubscriptionDocument subscription,
      Envelope envelope,
      BasicProperties properties,
      byte[] body) {
    RetryState retryState =
        envelope.getExchange().equals(SubscriptionQueues.DUE) ? RetryState.read(properties) : null;
    if (retryState == null && !envelope.getRoutingKey().equals(subscription.topic())) {
      return null;
    }
    Message message = AmqpEvents.read(subscription.topic(), properties, body);
    if (retryState == null) {
      Instant now = Instant.now();
      retryState = RetryState.first(firstId(subscription, message), now, now);
    }
    return new PendingDelivery(
        subscription, retryState, message, envelope.getExchange(), properties, body);
  }

  /**
   * An event with an id gets the same delivery id after a crash. The data is hashed too, since
   * publishers reuse ids.
   */
  private static String firstId(SubscriptionDocument subscription, Message message) {
    return message
        .id()
        .map(id -> new Digest().add(subscription.token()).add(id).add(message.data()).hex(16))
        .orElseGet(() -> UUID.randomUUID().toString());
  }

  /** Only the properties that gateways see: an expiration or the like must not apply to a retry. */
  BasicProperties gatewayProperties() {
    return AmqpEvents.properties(message)
        .contentEncoding(AmqpEvents.encoding(properties, body))
        .build();
  }

  /** Its id comes from the delivery's, so rejecting a delivery twice stores one document. */
  ReceivedMessage toReceivedMessage(GatewayContext gateway) {
    return new ReceivedMessage(
        "undelivered-" + id(),
        received().toEpochMilli() * 1000,
        gateway.label(),
        new AmqpMessage(
            gateway.exchange(), message.topic(), AmqpProperties.toJson(gatewayProperties()), body));
  }

  /** See {@link EventOrigin}. */
  @Nullable ObjectNode origin() {
    return exchange.equals(SubscriptionQueues.DUE)
        ? EventOrigin.read(properties)
        : EventOrigin.of(exchange, AmqpProperties.toJson(properties));
  }

  @Override
  public boolean isRetry() {
    return retryState.failures() > 0;
  }

  @Override
  public @Nullable JsonNode envelope() {
    ObjectNode origin = origin();
    AmqpMessage event = new AmqpMessage("", message.topic(), Json.object(), body);
    return origin == null
        ? null
        : new ReceivedMessage(id(), received().toEpochMilli() * 1000, EventSettings.LISTENER, event)
            .envelope()
            .setAll(origin);
  }

  long heapBytes() {
    return (long) body.length + (message.data() == body ? 0 : message.data().length);
  }

  @Override
  public String id() {
    return retryState.id();
  }

  @Override
  public Instant received() {
    return retryState.received();
  }
}
