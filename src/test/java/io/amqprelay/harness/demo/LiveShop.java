package io.amqprelay.harness.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.TextNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.Delivery;
import io.amqprelay.harness.JsonNodes;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;

/**
 * Runs the shop's consumers on the broker at {@code AMQP_URL}, and places an order now and then. It
 * ends with the broker.
 */
public final class LiveShop {
  private static final Duration BETWEEN_ORDERS = Duration.ofSeconds(20);

  private LiveShop() {}

  public static void main(String[] args) throws Exception {
    ConnectionFactory factory = new ConnectionFactory();
    factory.setUri(System.getenv("AMQP_URL"));
    factory.setAutomaticRecoveryEnabled(false);
    Connection connection = factory.newConnection("shop");
    for (ShopService service : ShopService.values()) {
      consume(service, connection.createChannel());
    }
    System.out.println("The shop is open.");
    Channel channel = connection.createChannel();
    for (Customers customers = new Customers(20_000);
        channel.isOpen();
        Thread.sleep(BETWEEN_ORDERS.toMillis())) {
      publish(customers.nextOrder(), channel);
    }
  }

  private static void consume(ShopService service, Channel channel) throws IOException {
    channel.queueDeclare(service.queue(), true, false, false, Map.of());
    channel.queueBind(service.queue(), ShopMessage.EVENTS, service.routingKey);
    channel.basicConsume(
        service.queue(),
        (tag, delivery) -> {
          publish(answer(service, delivery), channel);
          channel.basicAck(delivery.getEnvelope().getDeliveryTag(), false);
        },
        tag -> {});
  }

  /** A failure keeps the message's headers, by which the relay links it to its earlier attempts. */
  private static ShopMessage answer(ShopService service, Delivery delivery) {
    Map<String, Object> headers =
        requireNonNullElse(delivery.getProperties().getHeaders(), Map.of());
    String text = new String(delivery.getBody(), UTF_8);
    try {
      return service.handle(
          new ShopMessage(ShopMessage.EVENTS, service.routingKey, JsonNodes.parse(text), headers),
          false);
    } catch (RuntimeException notJson) {
      return new ShopMessage(
              ShopMessage.EVENTS, service.routingKey, TextNode.valueOf(text), headers)
          .failedIn(service.queue(), notJson);
    }
  }

  private static void publish(ShopMessage message, Channel channel) throws IOException {
    BasicProperties properties =
        new BasicProperties.Builder()
            .contentType("application/json")
            .deliveryMode(2)
            .correlationId(message.correlationId())
            .headers(message.headers().isEmpty() ? null : message.headers())
            .build();
    channel.basicPublish(
        message.exchange(),
        message.routingKey(),
        properties,
        message.body().toString().getBytes(UTF_8));
  }
}
