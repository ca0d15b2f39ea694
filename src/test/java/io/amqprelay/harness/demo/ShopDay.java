package io.amqprelay.harness.demo;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.message.document.AmqpMessage;
import io.amqprelay.message.document.DocumentIds;
import io.amqprelay.message.document.ReceivedMessage;
import io.amqprelay.message.failure.Failure;
import java.time.Duration;
import java.time.Instant;
import java.util.Random;

/**
 * Prints the shop's last 24 hours for {@code amqp-relay import}. Some hours ago the bank was down.
 */
public final class ShopDay {
  private final Random random = new Random(2);
  private final DocumentIds ids = new DocumentIds();
  private final Instant end = Instant.now().minus(Duration.ofMinutes(1));
  private final Instant outageStart = end.minus(Duration.ofMinutes(260));
  private final Instant outageEnd = end.minus(Duration.ofMinutes(170));

  private ShopDay() {}

  public static void main(String[] args) {
    new ShopDay().printOrders();
  }

  private void printOrders() {
    Customers customers = new Customers(10_000);
    for (Instant at = end.minus(Duration.ofDays(1));
        at.isBefore(end);
        at = at.plus(pauseAfter(at))) {
      printConversation(customers.nextOrder(), at);
    }
  }

  /** The shop is busiest six hours before the end. */
  private Duration pauseAfter(Instant at) {
    double hoursLeft = Duration.between(at, end).toMinutes() / 60.0;
    double ordersPerMinute = 2 + 1.5 * Math.cos((hoursLeft - 6) * Math.PI / 12);
    return Duration.ofMillis(1 + (long) (random.nextExponential() * 60_000 / ordersPerMinute));
  }

  private void printConversation(ShopMessage order, Instant placed) {
    print(order, placed);
    boolean isBankDown =
        placed.isAfter(outageStart) && placed.isBefore(outageEnd) && random.nextInt(10) < 8;
    Instant charged = placed.plusMillis(isBankDown ? 5_000 : 200 + random.nextInt(900));
    ShopMessage payment = ShopService.PAYMENTS.handle(order, isBankDown);
    print(payment, charged);
    if (payment.exchange().equals(ShopMessage.EVENTS)) {
      print(
          ShopService.SHIPPING.handle(payment, false),
          charged.plusMillis(5_000 + random.nextInt(40_000)));
    }
  }

  /** Prints the document that the demo's listeners would have stored at that time. */
  private void print(ShopMessage message, Instant at) {
    boolean hasFailed = message.exchange().equals(ShopMessage.FAILURES);
    long seq = at.toEpochMilli() * 1_000 + random.nextInt(1_000);
    ObjectNode properties =
        JsonNodes.MAPPER
            .createObjectNode()
            .put("content_type", "application/json")
            .put("delivery_mode", 2)
            .put("correlation_id", message.correlationId());
    AmqpMessage sent =
        new AmqpMessage(
            message.exchange(),
            message.routingKey(),
            properties,
            JsonNodes.MAPPER.createObjectNode(),
            new byte[0]);
    ObjectNode document =
        JsonNodes.MAPPER
            .createObjectNode()
            .put("_id", ids.ofTime(seq))
            .put("v", 2)
            .put("feed", message.routingKey());
    document.setAll(
        new ReceivedMessage("", seq, hasFailed ? "shop-failures" : "shop", sent).envelope());
    if (hasFailed) {
      ObjectNode headers = JsonNodes.MAPPER.valueToTree(message.headers());
      Failure failure = requireNonNull(Failure.in(headers, ""));
      document.withObjectProperty("properties").set("headers", headers);
      document
          .put("feed", "dead." + failure.origin().name())
          .set(Failure.FIELD, failure.toJson(headers));
    }
    System.out.println(document.put("format", "json").<ObjectNode>set("body", message.body()));
  }
}
