package io.amqprelay.gateways.host;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Envelope;
import io.amqprelay.config.Digest;
import io.amqprelay.gateways.plugin.Delivery;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.relay.document.AmqpProperties;
import io.amqprelay.relay.document.ReceivedMessage;
import java.time.Instant;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A message from a kept subscriber's queue, as the broker gave it. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Parcel(
    Subscriber subscription,
    Progress progress,
    Message message,
    BasicProperties properties,
    byte[] body)
    implements Delivery {

  /** Null for a message on another topic, which a binding with a wildcard lets in. */
  static @Nullable Parcel of(
      Subscriber subscriber, Envelope envelope, BasicProperties properties, byte[] body) {
    Progress progress =
        envelope.getExchange().equals(Queues.DUE) ? Progress.read(properties) : null;
    if (progress == null && !envelope.getRoutingKey().equals(subscriber.topic())) {
      return null;
    }
    Message message = Events.read(subscriber.topic(), properties, body);
    if (progress == null) {
      Instant now = Instant.now();
      progress = Progress.first(firstId(subscriber, message), now, now);
    }
    return new Parcel(subscriber, progress, message, properties, body);
  }

  /** An event with an id gets the same one after a crash. Publishers reuse ids for other data. */
  private static String firstId(Subscriber subscriber, Message message) {
    return message
        .id()
        .map(id -> new Digest().add(subscriber.token()).add(id).add(message.data()).hex(16))
        .orElseGet(() -> UUID.randomUUID().toString());
  }

  /**
   * What a gateway can see of the properties. An expiry or the like must not follow the message.
   */
  BasicProperties ownProperties() {
    return Events.properties(message).contentEncoding(properties.getContentEncoding()).build();
  }

  /** Its id makes a second rejection of one delivery a repeat. */
  ReceivedMessage receipt(String gateway, String exchange) {
    return new ReceivedMessage(
        "undelivered-" + id(),
        received().toEpochMilli() * 1000,
        "gateway " + gateway,
        new io.amqprelay.relay.document.AmqpMessage(
            exchange, message.topic(), AmqpProperties.toJson(ownProperties()), body));
  }

  long weight() {
    return (long) body.length + (message.data() == body ? 0 : message.data().length);
  }

  @Override
  public String id() {
    return progress.id();
  }

  @Override
  public Instant received() {
    return progress.received();
  }
}
