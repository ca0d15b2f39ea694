package io.amqprelay.bench;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.harness.JsonNodes;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Collectors;

/**
 * Events of an invented shop, of about 290 bytes. Five share an order number, and a fifth are
 * failed payments.
 */
final class ShopEvents {
  private static final List<String> KINDS =
      List.of("order.created", "order.paid", "order.packed", "order.shipped", "payment.failed");
  private static final List<String> REASONS =
      List.of("card_declined", "insufficient_funds", "expired_card", "timeout");
  private static final List<String> TOWNS =
      List.of("Lyon", "Porto", "Graz", "Turku", "Ghent", "Leeds", "Malmo", "Bari");
  private static final List<String> WORDS =
      List.of(
          "please leave the parcel at door with a neighbour ring twice before noon after five gift wrap no invoice call me on way thank you"
              .split(" "));

  private ShopEvents() {}

  static int order(int n) {
    return 1_000_000 + n / KINDS.size();
  }

  static String correlationId(int n) {
    return "order-" + order(n);
  }

  static String feed(int n) {
    return KINDS.get(n % KINDS.size());
  }

  static ObjectNode body(int n) {
    Random random = new Random(n * 7_919L);
    int customer = new Random(order(n) * 31L).nextInt(50_000);
    ObjectNode body =
        JsonNodes.MAPPER
            .createObjectNode()
            .put("id", new UUID(random.nextLong(), random.nextLong()).toString())
            .put("order", order(n));
    body.putObject("customer")
        .put("id", customer)
        .put("email", "c" + customer + "@example.test")
        .put("town", TOWNS.get(customer % TOWNS.size()));
    body.put("total", random.nextInt(50_000) / 100.0);
    for (int item = random.nextInt(3); item >= 0; item--) {
      body.withArrayProperty("items")
          .addObject()
          .put("sku", "sku-" + random.nextInt(2_000))
          .put("count", 1 + random.nextInt(4));
    }
    body.put(
        "note",
        random.ints(12, 0, WORDS.size()).mapToObj(WORDS::get).collect(Collectors.joining(" ")));
    return feed(n).equals("payment.failed")
        ? body.put("reason", REASONS.get(random.nextInt(REASONS.size())))
        : body;
  }

  /** Stores so many, three seconds apart and up to now, as the relay would have. */
  static void fill(BenchRelay relay, BenchDatabase database, int count)
      throws InterruptedException {
    Instant start = Instant.now().minusSeconds(3L * count).truncatedTo(ChronoUnit.SECONDS);
    Ceiling.write(
        database,
        count,
        n -> {
          Instant time = start.plusSeconds(3L * n);
          ObjectNode document =
              relay
                  .document(new Workload(count, 20, "classic", 1, Workload.Ids.NONE), n)
                  .put("feed", feed(n))
                  .put("routing_key", feed(n))
                  .put("seq", time.toEpochMilli() * 1_000)
                  .put("received", time.toString());
          document.withObjectProperty("properties").put("correlation_id", correlationId(n));
          return document.set("body", body(n));
        });
  }
}
