package io.amqprelay.bench;

import static io.amqprelay.harness.JsonNodes.json;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.Ports;
import io.amqprelay.harness.Program;
import io.amqprelay.harness.Site;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * The groups of dead letters beside a count by a field, and a retry beside a republish of the same
 * messages. The database is filled once.
 */
final class DeadLetterMeasurement implements Measurement {
  private static final int LETTERS = 100_000;
  private static final int ORIGINS = 4;

  private final Http http = new Http(Ports.free(), Http.KEY);
  private BenchRelay relay;
  private int count;

  static List<BenchRow> rows() {
    var trial = new Trial("dead", "incident", 3, new DeadLetterMeasurement());
    return List.of(
        new BenchRow(
            "dead",
            "the groups of 100,000 dead letters",
            trial.figure("groups", "ms"),
            "a count by a field",
            trial.figure("count", "ms"),
            BenchRow.Target.atMost(2)),
        new BenchRow(
            "dead",
            "a retry",
            trial.figure("retry", "/s"),
            "republish",
            trial.figure("republish", "/s"),
            BenchRow.Target.atLeast(0.5)));
  }

  @Override
  public Map<String, Double> take(BenchRelay groups, Scale scale) throws InterruptedException {
    if (relay == null) {
      count = ORIGINS * scale.of(LETTERS / ORIGINS);
      relay =
          new BenchRelay(
              groups.site().servers(),
              site -> BenchRelay.launcher(site).withEnv("RELAY_API_KEYS", Http.KEY),
              "--http=" + http.port());
      fill();
    }
    Map<String, Double> figures = new HashMap<>();
    figures.put(
        "republish", rateOfSending("republish", "--feed", "dead." + origin(0), "--to-origin"));
    figures.put("retry", rateOfSending("dead", "--origin", origin(0), "--retry"));
    figures.put(
        "count",
        millisecondsOf("/messages/count?by=body.reason", it -> it.get("count").asInt() == count));
    figures.put(
        "groups",
        millisecondsOf(
            "/dead-letters/groups",
            it ->
                it.get("groups").valueStream().mapToInt(group -> group.get("retried").asInt()).sum()
                    == count / ORIGINS));
    run("dead", "--origin", origin(0), "--state", "retried", "--reopen");
    return figures;
  }

  private String origin(int n) {
    return relay.site().name("origin" + n % ORIGINS);
  }

  private void fill() throws InterruptedException {
    Site site = relay.site();
    site.editConfig(config -> config.put("feed-view", "lazy"));
    site.amqp().onChannel(it -> it.queueDeclare(origin(0), true, false, false, null));
    try (Workload.Queued errors =
        new Workload(0, 0, "classic", 1, Workload.Ids.NONE).publish(site)) {
      site.amqp().publish(errors.queues().get(0), count, this::deadLetter);
      relay.add(errors, json("{'dead-letters': true}"));
      relay.messages().awaitSize(count);
      relay.remove(errors);
    }
    relay.awaitIndexed(relay.messages().name());
  }

  private Amqp.Message deadLetter(int n) {
    var message = Amqp.Message.of(ShopEvents.feed(n), ShopEvents.body(n).toString());
    Map<String, Object> failure =
        Map.of(
            "NServiceBus.FailedQ",
            origin(n),
            "NServiceBus.ExceptionInfo.ExceptionType",
            n % 3 == 0 ? "System.TimeoutException" : "Shop.BillingException",
            "NServiceBus.ExceptionInfo.Message",
            "order " + ShopEvents.order(n) + " was not billed");
    return new Amqp.Message(
        message.routingKey(),
        message.properties().builder().contentType("application/json").headers(failure).build(),
        message.body());
  }

  /** The rate of a command that must send one origin's dead letters back, each once. */
  private double rateOfSending(String... command) {
    Stopwatch sending = Stopwatch.start();
    run(command);
    double seconds = sending.seconds();
    int sent = relay.site().amqp().onChannel(it -> it.queuePurge(origin(0))).getMessageCount();
    if (sent != count / ORIGINS) {
      throw new IllegalStateException(command[0] + " sent " + sent);
    }
    return sent / seconds;
  }

  private void run(String... command) {
    try (Program program = BenchRelay.launcher(relay.site()).start(command)) {
      program.awaitExit(Duration.ofMinutes(20)).ok();
    }
  }

  private double millisecondsOf(String path, Predicate<JsonNode> isRight) {
    Stopwatch asking = Stopwatch.start();
    JsonNode answer = http.unchecked(http.request(path).timeout(Duration.ofMinutes(20))).json();
    if (!isRight.test(answer)) {
      throw new IllegalStateException(path + " gave " + answer);
    }
    return asking.seconds() * 1_000;
  }

  @Override
  public void close() {
    if (relay != null) {
      relay.site().amqp().onChannel(it -> it.queueDelete(origin(0)));
      relay.close();
    }
  }
}
