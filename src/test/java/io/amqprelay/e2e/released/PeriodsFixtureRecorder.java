package io.amqprelay.e2e.released;

import static io.amqprelay.harness.JsonNodes.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Checkout;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Ports;
import io.amqprelay.harness.Program;
import io.amqprelay.harness.ServerPair;
import io.amqprelay.harness.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;

/** Has the jar of f9b9e6e write its fixtures, on servers of its own. See their README. */
public final class PeriodsFixtureRecorder {
  /** Starts the name of each database, listener and exchange in the fixtures. */
  static final String PREFIX = "periodic";

  static final String ORDERS = "periodic-orders";
  static final String PAUSED = "periodic-paused";
  static final Path FOLDER = Checkout.root().resolve("src/test/resources/released/f9b9e6e");

  /** Enough to fill one segment of an index. */
  private static final int TICKS = 1_010;

  private static final List<String> READS =
      List.of(
          "/messages?match=orders.*",
          "/messages?match=orders.*&limit=2",
          "/messages?correlation_id=order-1",
          "/messages?message_id=id-1",
          "/messages?match=ticks.*&limit=3",
          "/messages?correlation_id=tick-7",
          "/feeds/orders.paid",
          "/feeds/ticks.3/count",
          "/feeds");

  private final Site site;
  private final Http http = new Http(Ports.free(), Http.KEY);

  private PeriodsFixtureRecorder(Site site) {
    this.site = site;
  }

  public static void main(String[] args) throws IOException {
    try (var servers = ServerPair.start();
        var site = new Site(servers, PREFIX)) {
      new PeriodsFixtureRecorder(site).record();
    }
  }

  private static Amqp.Message order(int n) {
    return Amqp.Message.of("orders.paid", "{\"n\":" + n + "}").withId("id-" + n);
  }

  private void record() throws IOException {
    String db = site.messageDb();
    store(document("plain", "orders.paid", "2023-06-01T00:00:00Z", 0, "order-1"));
    site.editConfig(
        config -> config.set("retention", json("{'%s': {keep: '36500d', period: '365d'}}", db)));
    store(document("old", "orders.sent", "2024-06-01T00:00:00Z", 0, "order-1"));
    store(
        IntStream.range(0, TICKS)
            .mapToObj(
                n -> document("t" + n, "ticks." + n % 10, "2025-06-01T00:00:00Z", n, "tick-" + n))
            .collect(joining()));

    Program relay = http.launch(site, site.cli());
    http.awaitReady();
    site.rpc().awaitRelays(1);
    site.rpc().add(Site.spec(ORDERS));
    site.rpc().add(Site.spec(PAUSED));
    site.cli().run("pause", PAUSED).ok();
    site.amqp().publish(ORDERS, 3, PeriodsFixtureRecorder::order);
    await()
        .atMost(Duration.ofMinutes(2))
        .until(() -> site.rpc().status(ORDERS).path("stored").asInt() == 3);
    await()
        .atMost(Duration.ofMinutes(2))
        .until(
            () ->
                databases().stream()
                    .anyMatch(it -> site.couch().exists(it + "/segment-0000000001")));
    await()
        .atMost(Duration.ofMinutes(2))
        .until(
            () ->
                http.get("/status")
                    .json()
                    .get("indexes")
                    .valueStream()
                    .allMatch(
                        it ->
                            it.get("state").asText().equals("ready")
                                && it.get("behind").asInt() == 0));
    await()
        .until(() -> site.couch().get(site.configDb() + "/declared").toString().contains(PAUSED));

    Files.createDirectories(FOLDER.resolve("databases"));
    ObjectNode answers = JsonNodes.MAPPER.createObjectNode();
    READS.forEach(path -> answers.set(path, http.get(path).json()));
    Files.writeString(FOLDER.resolve("answers.json"), answers.toPrettyString() + "\n");
    Files.writeString(
        FOLDER.resolve("export.ndjson"),
        site.cli().run("export", "--match", "orders.*").ok().out());
    relay.terminate();

    for (String name : databases()) {
      Files.writeString(FOLDER.resolve("databases/" + name + ".json"), dump(name));
    }
    var definitions =
        (ObjectNode) JsonNodes.parse(site.servers().rabbitmqctl("-q", "export_definitions", "-"));
    Files.writeString(
        FOLDER.resolve("broker.json"),
        definitions.retain("exchanges", "queues", "bindings").toPrettyString() + "\n");
  }

  /** A line for {@code import}, the only way to put a message into a period that has ended. */
  private static String document(String id, String feed, String day, int n, String correlation) {
    Instant received = Instant.parse(day).plusSeconds(n);
    return json(
            "{_id: '%s', v: 1, feed: '%s', seq: %d000, received: '%s', "
                + "listener: 'l', exchange: 'e', routing_key: 'k', properties: {correlation_id: '%s'}, format: 'json', body: %d}",
            id, feed, received.toEpochMilli(), received, correlation, n)
        + "\n";
  }

  private void store(String lines) {
    site.cli().runWithInput(lines.getBytes(UTF_8), "import", "-").ok();
  }

  private List<String> databases() {
    return JsonNodes.texts(site.couch().get("_all_dbs"), "").stream()
        .filter(name -> name.startsWith(PREFIX))
        .toList();
  }

  /** A JSON array with one document on each line, local documents too. */
  private String dump(String db) {
    return List.of("/_all_docs", "/_local_docs").stream()
        .flatMap(
            list -> site.couch().get(db + list + "?include_docs=true").get("rows").valueStream())
        .map(row -> row.get("doc").toString())
        .collect(joining(",\n", "[\n", "\n]\n"));
  }
}
