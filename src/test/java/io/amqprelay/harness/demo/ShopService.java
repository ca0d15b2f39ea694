package io.amqprelay.harness.demo;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Locale;
import java.util.Map;

/** The shop's consumers. Each answers one kind of event with the next. */
enum ShopService {
  PAYMENTS("order.placed"),
  SHIPPING("payment.captured");

  private static final Map<String, String> CARRIERS =
      Map.of("DE", "road", "FR", "road", "NL", "road", "GB", "ferry", "SE", "rail");

  final String routingKey;

  ShopService(String routingKey) {
    this.routingKey = routingKey;
  }

  String queue() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** The next event, or else the message with its failure. */
  ShopMessage handle(ShopMessage message, boolean isBankDown) {
    try {
      return this == PAYMENTS ? charge(message.body(), isBankDown) : ship(message.body());
    } catch (RuntimeException e) {
      return message.failedIn(queue(), e);
    }
  }

  private static ShopMessage charge(JsonNode order, boolean isBankDown) {
    String id = order.path("order").asText();
    if (order.path("items").isEmpty()) {
      throw new IllegalArgumentException(id + " has no items");
    } else if (isBankDown) {
      throw new BankTimeoutException("the bank did not answer for " + id + " within 5000 ms");
    }
    return ShopMessage.event("payment.captured", about(order).set("amount", order.get("total")));
  }

  private static ShopMessage ship(JsonNode payment) {
    String country = payment.path("country").asText();
    if (!CARRIERS.containsKey(country)) {
      throw new IllegalArgumentException(
          "no carrier serves the country " + country + "; use an ISO code such as GB");
    }
    return ShopMessage.event("shipment.sent", about(payment).put("carrier", CARRIERS.get(country)));
  }

  private static ObjectNode about(JsonNode event) {
    return event.<ObjectNode>deepCopy().retain("order", "customer", "country");
  }

  private static final class BankTimeoutException extends RuntimeException {
    BankTimeoutException(String message) {
      super(message);
    }
  }
}
