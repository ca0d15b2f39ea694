package io.amqprelay.e2e.deadletters;

import static io.amqprelay.harness.JsonNodes.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Program;
import io.amqprelay.harness.proxy.Answer;
import io.amqprelay.harness.proxy.CouchProxy;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An incident from the first failure until none is open. */
class IncidentIT {
  private static final int ORDERS = 60;

  /** A retry at 20 a second sends five at a time. */
  private static final int BATCH = 5;

  @RegisterExtension static final Fixture site = new Fixture();

  private static Operators operators;

  @BeforeAll
  static void startRelay() {
    operators = Operators.start(site);
  }

  @ParameterizedTest
  @CsvSource({"true, classic", "true, quorum", "false, classic", "false, quorum"})
  void everyOrderIsBilledAndOnlyAKillRepeatsAny(boolean spring, String queueType) {
    try (Billing billing = new Billing(site, spring, queueType, operators.errors())) {
      String origin = spring ? billing.name + "/order.placed" : billing.name;
      var properties =
          Amqp.PERSISTENT
              .builder()
              .contentType("application/json")
              .headers(Map.of("shop", "north"));
      site.amqp()
          .publish(
              billing.name,
              ORDERS,
              n ->
                  new Amqp.Message(
                      "order.placed",
                      properties.messageId("order-" + n).build(),
                      order(n).getBytes(UTF_8)));
      operators.awaitOpen(origin, ORDERS);
      assertThat(operators.counts(origin)).isEqualTo("60 open, 0 retried, 0 dismissed");
      assertThat(operators.list(origin).get(0).at("/failure/reason").asText())
          .isEqualTo(spring ? "IllegalStateException: no answer for order #" : "rejected");

      // The consumer is mended, but for the last order. One is tried first.
      billing.failsOn = order(ORDERS - 1)::equals;
      String first = operators.list(origin).get(ORDERS - 1).get("_id").asText();
      operators.bob().post("/dead-letters/" + first + "/retry", "").json();
      await().until(() -> billing.billed.size() == 1);

      killARetryBeforeItRecordsItsFirstBatch(origin, spring);
      await().until(() -> billing.billed.size() == 1 + BATCH);
      assertThat(operators.counts(origin)).isEqualTo("59 open, 1 retried, 0 dismissed");

      assertThat(
              operators
                  .bob()
                  .post("/dead-letters/retry?dry_run=true&origin=" + origin, "")
                  .json()
                  .get("may-have-repeated")
                  .asInt())
          .isEqualTo(BATCH);

      // The selection leaves out the order that fails again, which is open once more.
      String retry =
          json("{origin: '%s', rate: 100, until: '%s'}", origin, Instant.now()).toString();
      List<JsonNode> answers =
          Stream.of(operators.ada(), operators.bob())
              .map(
                  it ->
                      CompletableFuture.supplyAsync(
                          () -> it.post("/dead-letters/retry", retry).json(),
                          work -> new Thread(work).start()))
              .toList()
              .stream()
              .map(CompletableFuture::join)
              .toList();
      assertThat(answers.stream().mapToInt(it -> it.get("sent").asInt()).sum())
          .isEqualTo(ORDERS - 1);
      assertThat(answers.stream().mapToInt(it -> it.get("may-have-repeated").asInt()).sum())
          .isEqualTo(BATCH);

      operators.awaitOpen(origin, 1);
      List<JsonNode> all = operators.list(origin);
      assertThat(all.get(0).at("/failure/attempt").asInt()).isEqualTo(2);
      assertThat(all.get(0).at("/failure/earlier")).containsExactly(all.get(1).get("_id"));
      operators.bob().post("/dead-letters/dismiss?origin=" + origin, "").json();
      assertThat(operators.counts(origin)).isEqualTo("0 open, 60 retried, 1 dismissed");

      await().until(() -> billing.billed.size() >= ORDERS - 1 + BATCH);
      assertThat(billing.billed)
          .extracting(Billing.Order::body)
          .containsExactlyInAnyOrderElementsOf(
              IntStream.concat(IntStream.range(0, ORDERS - 1), IntStream.rangeClosed(1, BATCH))
                  .mapToObj(IncidentIT::order)
                  .toList());
      assertThat(billing.billed)
          .allSatisfy(
              order -> {
                assertThat(order.routingKey()).isEqualTo("order.placed");
                assertThat(order.headers().keySet())
                    .filteredOn(name -> !name.matches("x-relay-.*|x-delivery-count"))
                    .containsExactly("shop");
              });
    }
  }

  private static void killARetryBeforeItRecordsItsFirstBatch(String origin, boolean toExchange) {
    var arrived = new CompletableFuture<>();
    var never = new CompletableFuture<>();
    var hold =
        new Answer.Overtaken(
            () -> {
              arrived.complete(true);
              never.join();
            });
    try (CouchProxy couch = CouchProxy.to("127.0.0.1", site.servers().couchPort());
        CouchProxy.Script held =
            couch.script(request -> request.body().contains("\"retried\""), hold);
        Program retry =
            site.cli()
                .withEnv("COUCHDB_URL", site.servers().couchUrl(couch.port()))
                .start("dead", "--origin", origin, "--retry", "--rate=20")) {
      await().atMost(Duration.ofSeconds(90)).until(() -> arrived.isDone() || !retry.isAlive());
      assertThat(retry.isAlive()).as(retry.log()).isTrue();
      retry.kill();
      never.cancel(false);
      assertThat(retry.err().contains("every queue that is bound there")).isEqualTo(toExchange);
    }
  }

  private static String order(int n) {
    return "{\"order\": " + n + ", \"total\": 19.90}";
  }
}
