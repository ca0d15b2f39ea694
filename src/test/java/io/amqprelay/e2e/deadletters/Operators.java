package io.amqprelay.e2e.deadletters;

import static io.amqprelay.harness.JsonNodes.json;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.e2e.transfer.Queues;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.Ports;
import io.amqprelay.harness.Site;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * A relay with a dead-letter listener, and two people's keys: ada has every right, bob only retry.
 */
record Operators(Site site, Http ada, Http bob) {
  static Operators start(Site site) {
    Http ada = new Http(Ports.free(), "key-a");
    site.launchRelay(
        site.cli().withEnv("RELAY_API_KEYS", "key-a::ada,key-b:retry:bob,key-c:read"),
        "--http=" + ada.port(),
        "--access-log");
    ada.awaitReady();
    ObjectNode spec = Site.spec(site.name("dlx"));
    site.rpc().add(spec.set("command", json("{'dead-letters': true}")));
    return new Operators(site, ada, ada.withKey("key-b"));
  }

  /** The exchange that the listener is bound to. */
  String errors() {
    return site.name("dlx");
  }

  /** Declares a queue, has these bodies rejected there, and returns it once they are stored. */
  String failIn(String word, String... bodies) {
    String queue = Queues.declare(site, word, Map.of("x-dead-letter-exchange", errors()));
    site.amqp().publish("", bodies.length, n -> Amqp.Message.of(queue, bodies[n]).withId(word + n));
    reject(queue, bodies.length);
    awaitOpen(queue, bodies.length);
    return queue;
  }

  void reject(String queue, int messages) {
    site.amqp()
        .onChannel(
            channel -> {
              for (int n = 0; n < messages; n++) {
                var got = await().until(() -> channel.basicGet(queue, false), Objects::nonNull);
                channel.basicReject(got.getEnvelope().getDeliveryTag(), false);
              }
              return null;
            });
  }

  /** An origin's counts, as in {@code 2 open, 1 retried, 0 dismissed}; a line for each group. */
  String counts(String origin) {
    return String.join(
        "\n",
        bob.get("/dead-letters/groups?origin=" + origin)
            .json()
            .get("groups")
            .valueStream()
            .map(
                it ->
                    "%s open, %s retried, %s dismissed"
                        .formatted(it.get("open"), it.get("retried"), it.get("dismissed")))
            .toList());
  }

  void awaitOpen(String origin, int open) {
    await().until(() -> counts(origin), counts -> counts.startsWith(open + " open"));
  }

  /** Newest first. */
  List<JsonNode> list(String origin) {
    return bob.get("/dead-letters?limit=1000&origin=" + origin)
        .json()
        .get("messages")
        .valueStream()
        .toList();
  }

  String newestId(String origin) {
    return list(origin).get(0).get("_id").asText();
  }

  /** Newest first, as in {@code bob retry 2: in messages, from billing}. */
  List<String> history() {
    return ada.get("/history?limit=1000")
        .json()
        .get("history")
        .valueStream()
        .map(
            it ->
                "%s %s %s: %s"
                    .formatted(
                        it.get("by").asText(),
                        it.get("action").asText(),
                        it.get("count"),
                        it.get("what").asText()))
        .toList();
  }
}
