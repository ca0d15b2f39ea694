package io.amqprelay.bench;

import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.Ports;
import io.amqprelay.harness.ServerPair;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Random;
import java.util.function.IntFunction;

/** A relay with the API on, and a database of {@link ShopEvents} that it has indexed. */
final class ShopArchive implements AutoCloseable {
  final BenchRelay relay;
  final int count;
  private final Http http = new Http(Ports.free(), Http.KEY);

  ShopArchive(ServerPair servers, Path launcher, int count) throws InterruptedException {
    this.count = count;
    relay =
        new BenchRelay(
            servers,
            site ->
                BenchRelay.launcher(site).withProgram(launcher).withEnv("RELAY_API_KEYS", Http.KEY),
            "--http=" + http.port());
    relay.site().editConfig(config -> config.put("feed-view", "lazy"));
    ShopEvents.fill(relay, relay.messages(), count);
    await()
        .atMost(Duration.ofMinutes(20))
        .pollInterval(Duration.ofSeconds(1))
        .ignoreExceptions()
        .until(() -> get("/feeds/order.paid/count").get("count").asInt() >= count / 5);
    relay.awaitIndexed(relay.messages().name());
  }

  JsonNode get(String path) {
    return http.unchecked(http.request(path).timeout(Duration.ofMinutes(20))).json();
  }

  /** The time until a selection's last page, which must bring so many messages in all. */
  double millisecondsOfPages(String path, int expected) {
    Stopwatch searching = Stopwatch.start();
    int found = 0;
    for (String cursor = ""; cursor != null && (found < expected || !path.contains("limit=")); ) {
      JsonNode page = get(path + "&before=" + cursor);
      found += page.get("messages").size();
      cursor = page.get("next").textValue();
    }
    if (found != expected) {
      throw new IllegalStateException(path + " found " + found + " in place of " + expected);
    }
    return searching.seconds() * 1_000;
  }

  /** The median over some events' orders, which are others in each round. */
  double median(int queries, int expected, IntFunction<String> path) {
    return RoundFigures.median(
        new Random()
            .ints(queries, 0, count - 5)
            .mapToObj(n -> millisecondsOfPages(path.apply(n), expected))
            .toList());
  }

  double millisecondsOfCount(String query) {
    Stopwatch counting = Stopwatch.start();
    if (get("/messages/count?" + query).get("count").asInt() != count) {
      throw new IllegalStateException(query + " did not count " + count);
    }
    return counting.seconds() * 1_000;
  }

  @Override
  public void close() {
    relay.close();
  }
}
