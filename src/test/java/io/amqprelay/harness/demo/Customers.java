package io.amqprelay.harness.demo;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.harness.JsonNodes;
import java.util.List;
import java.util.Random;

/** Invents orders. A few have a country that shipping does not know, and a few are empty. */
final class Customers {
  private record Product(String name, int cents) {}

  private static final List<Product> PRODUCTS =
      List.of(
          new Product("green tea", 650),
          new Product("black tea", 590),
          new Product("teapot", 3400),
          new Product("kettle", 5900),
          new Product("mug", 1250),
          new Product("strainer", 480));
  private static final List<String> COUNTRIES =
      List.of("DE", "DE", "DE", "FR", "FR", "GB", "NL", "SE");

  private final Random random = new Random(1);
  private int number;

  Customers(int firstOrder) {
    number = firstOrder;
  }

  ShopMessage nextOrder() {
    number++;
    boolean isTest = number % 700 == 0;
    ObjectNode order =
        JsonNodes.MAPPER
            .createObjectNode()
            .put("order", "order-" + number)
            .put("customer", isTest ? "smoke-test" : "customer-" + (100 + random.nextInt(400)))
            .put(
                "country",
                number % 331 == 0 ? "UK" : COUNTRIES.get(random.nextInt(COUNTRIES.size())));
    var items = order.putArray("items");
    int cents = 0;
    for (int left = isTest ? 0 : 1 + random.nextInt(3); left > 0; left--) {
      Product product = PRODUCTS.get(random.nextInt(PRODUCTS.size()));
      items.add(product.name());
      cents += product.cents();
    }
    return ShopMessage.event("order.placed", order.put("total", cents / 100.0));
  }
}
