package io.amqprelay.bench;

import static io.amqprelay.harness.JsonNodes.json;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.bench.Workload.Ids;
import io.amqprelay.bench.Workload.Queued;
import io.amqprelay.harness.Cli;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.PlainCouchClient;
import io.amqprelay.harness.Program;
import io.amqprelay.harness.Rpc;
import io.amqprelay.harness.ServerPair;
import io.amqprelay.harness.Site;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A running relay on a site of its own, which a group of trials shares. It first has the relay
 * store one message, to learn the documents that a fair comparison must write.
 */
final class BenchRelay implements AutoCloseable {
  private static final int COUNTER_DIGITS = 8;

  private final Site site;
  private final Program process;
  private final ObjectNode sample;
  private final List<JsonNode> designs;
  private int documents;

  /** The checkout's jar. */
  BenchRelay(ServerPair servers) {
    this(servers, BenchRelay::launcher);
  }

  BenchRelay(ServerPair servers, Function<Site, Cli> launcher, String... options) {
    site = new Site(servers);
    process = site.startRelay(launcher.apply(site), options);
    try (Queued one = new Workload(1, 200, "classic", 1, Ids.NONE).publish(site)) {
      add(one);
      site.awaitStored(1);
      remove(one);
    }
    PlainCouchClient couch = site.couch();
    sample = ((ObjectNode) couch.documents(site.messageDb()).get(0)).without("_rev");
    designs =
        couch
            .get(site.messageDb() + "/_design_docs?include_docs=true")
            .get("rows")
            .valueStream()
            .<JsonNode>map(row -> ((ObjectNode) row.get("doc")).without("_rev"))
            .toList();
    messages().emptied();
  }

  /** {@code bin/amqp-relay} as a user runs it, with this process's {@code JAVA_OPTS}. */
  static Cli launcher(Site site) {
    return site.cli()
        .throughLauncher()
        .withEnv("JAVA_OPTS", System.getenv().getOrDefault("JAVA_OPTS", ""));
  }

  Site site() {
    return site;
  }

  /** Ends the relay, and keeps its site. */
  void stop() {
    process.terminate();
  }

  long pid() {
    return process.pid();
  }

  /** The database that the relay writes to. */
  BenchDatabase messages() {
    return new BenchDatabase(site.couch(), site.messageDb(), designs);
  }

  /** An empty database like it, that the relay does not know. */
  BenchDatabase elsewhere() {
    return new BenchDatabase(site.couch(), site.name("elsewhere"), designs).emptied();
  }

  /** What the relay would store for a message, under an id that sorts after the one before. */
  ObjectNode document(Workload backlog, int n) {
    ObjectNode document = sample.deepCopy();
    document.put("_id", withEnding(sample.get("_id").asText(), documents));
    document.put("seq", sample.get("seq").asLong() + documents++);
    document.put("feed", backlog.feed(n)).put("routing_key", backlog.feed(n));
    if (backlog.ids() != Ids.NONE) {
      document.withObjectProperty("properties").put("message_id", backlog.ids().next());
    }
    return document.set("body", JsonNodes.parse(backlog.body(n)));
  }

  /** An id of the same length, that sorts near the given one. */
  static String withEnding(String id, int number) {
    return id.substring(0, id.length() - COUNTER_DIGITS) + "%08x".formatted(number);
  }

  /**
   * Waits until the relay has indexed these databases and CouchDB builds no view, so that what is
   * timed next pays for neither.
   */
  void awaitIndexed(String... databases) {
    await("the index of " + List.of(databases))
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(300))
        .during(Duration.ofMillis(1_200))
        .atMost(Duration.ofMinutes(20))
        .until(
            () ->
                site.couch().get("_active_tasks").findValues("design_document").isEmpty()
                    && Stream.of(databases).allMatch(this::isIndexed));
  }

  private boolean isIndexed(String db) {
    JsonNode indexes = site.rpc().status().get("indexes");
    return (site.couch().exists(db + "-index/head")
        && indexes
            .valueStream()
            .filter(it -> it.get("db").asText().equals(db))
            .anyMatch(
                it -> it.get("state").asText().equals("ready") && it.get("behind").asInt() < 100));
  }

  /** Adds a listener for each queue. */
  void add(Queued queued) {
    add(queued, null);
  }

  /** The same, with this {@code command} in each spec unless it is null. */
  void add(Queued queued, JsonNode shape) {
    command(
        "add",
        queued.specs().stream()
            .<JsonNode>map(spec -> ((ObjectNode) spec).set("command", shape))
            .toList());
  }

  void remove(Queued queued) {
    command("remove", queued.queues().stream().map(id -> json("{id: '%s'}", id)).toList());
  }

  private void command(String method, List<JsonNode> calls) {
    var requests = calls.stream().map(params -> Rpc.request(method, params).toString()).toList();
    var replies = site.rpc().replies(requests, calls.size(), Duration.ofMinutes(2));
    if (replies.stream().filter(reply -> reply.has("result")).count() < calls.size()) {
      throw new IllegalStateException(method + " failed: " + replies + "\n" + site.logs());
    }
  }

  /** Stops the relay with SIGTERM, so that Flight Recorder writes its file. */
  @Override
  public void close() {
    try (site) {
      process.terminate();
      site.couch().delete(site.messageDb());
      site.couch().send("DELETE", site.messageDb() + "-index", new byte[0]);
    }
  }
}
