package io.amqprelay.faults.cluster;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.ServerPair.Server.RABBITMQ;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.e2e.events.Callback;
import io.amqprelay.harness.Cluster;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.Ports;
import io.amqprelay.harness.Site;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A classic queue whose node is down. Each wait here is far shorter than a call on it hangs. */
@Tag("slow")
class DeadQueueNodeIT {
  /** More than the threads that run the listeners' steps. */
  private static final int STUCK = 40;

  private final Cluster cluster = Cluster.shared();
  @RegisterExtension final Fixture site = new Fixture(cluster);

  @Test
  void itFailsOnlyItsOwnListenerUntilTheNodeIsBack() {
    try (var stuckHook = new Callback();
        var healthyHook = new Callback()) {
      // A classic queue lives on the node through which it was declared.
      site.editConfig(config -> config.putArray("callback-hosts").add("127.0.0.1"));
      var http = new Http(Ports.free(), Http.KEY);
      var first = http.launch(site, cluster.through(site.cli(), 3));
      http.awaitReady();
      site.rpc().awaitRelays(1);
      List<String> stuck =
          IntStream.range(0, STUCK).mapToObj(n -> site.listen("stuck" + n)).toList();
      subscribe(http, "stuck", stuckHook);
      site.editConfig(config -> config.put("queue-type", "quorum"));
      String healthy = site.listen("healthy");
      subscribe(http, "healthy", healthyHook);
      first.terminate();
      site.amqp().publish(stuck.get(0), "waiting", "{}");
      site.amqp().publish(stuck.get(1), "waiting", "{}");

      var running =
          site.startRelay(
              cluster.through(site.cli(), 1, 2).withEnv("COUCHDB_URL", cluster.couchUrl()));
      site.awaitFeed("waiting", 2);
      cluster.kill(RABBITMQ, 3);
      awaitFailed();
      site.amqp().publish(healthy, "healthy", "{}");
      site.awaitFeed("healthy", 1);
      running.terminate();

      http = Http.start(site, cluster.through(site.cli(), 1, 2));
      site.amqp().publish(healthy, "healthy", "{}");
      site.awaitFeed("healthy", 2);
      awaitFailed();
      assertThat(site.rpc().status().get("problems")).isEmpty();
      for (String method : List.of("add", "check")) {
        assertThat(site.rpc().error(method, Site.spec(stuck.get(2))).get("message").asText())
            .contains("its node is down");
      }
      assertThat(site.rpc().error("pause", json("{id: '%s'}", stuck.get(2))).toString())
          .contains("its node is down");
      site.listen("added");
      site.rpc().remove(stuck.get(1));
      await()
          .until(
              () ->
                  site.rpc()
                      .status(stuck.get(1))
                      .path("error")
                      .asText()
                      .contains("its node is down"));
      assertThat(site.config().get("draining")).hasSize(1);
      // The broker nacks this, for the events queue is down, but the subscription's queue gets it.
      site.amqp()
          .onChannel(
              channel -> {
                channel.basicPublish(site.eventExchange(), "healthy", null, new byte[] {'1'});
                return null;
              });
      healthyHook.awaitCalls(1);

      cluster.start(RABBITMQ, 3);
      await()
          .until(
              () ->
                  listeners().stream().allMatch(it -> it.get("state").asText().equals("running")));
      site.amqp().publish(stuck.get(0), "waiting", "{}");
      site.awaitFeed("waiting", 3);
      assertThat(http.post("/publish/stuck", "{}").status()).isEqualTo(202);
      stuckHook.awaitCalls(1);
      assertThat(site.logs()).doesNotContain("cannot be reached");
    }
  }

  @Test
  void withQuorumQueuesEventsAreStoredAndDeliveredWhileTheirNodeIsDown() {
    site.editConfig(
        config -> config.put("queue-type", "quorum").putArray("callback-hosts").add("127.0.0.1"));
    try (var hook = new Callback()) {
      var http = new Http(Ports.free(), Http.KEY);
      var first = http.launch(site, cluster.through(site.cli(), 3));
      http.awaitReady();
      subscribe(http, "paid", hook);
      first.terminate();
      cluster.kill(RABBITMQ, 3);

      http = Http.start(site, cluster.through(site.cli(), 1, 2));
      assertThat(http.post("/publish/paid", "{}").status()).isEqualTo(202);
      hook.awaitCalls(1);
      assertThat(site.awaitFeed("paid", 1)).hasSize(1);
    }
  }

  /** Waits until the stuck listeners and the built-in one, and no others, name the cause. */
  private void awaitFailed() {
    await()
        .untilAsserted(
            () ->
                assertThat(listeners())
                    .filteredOn(it -> it.get("state").asText().equals("failed"))
                    .hasSize(STUCK + 1)
                    .allSatisfy(
                        it ->
                            assertThat(it.get("error").asText())
                                .contains(it.get("queue").asText(), "its node is down")
                                .doesNotContain("127.0.0.1")));
  }

  private List<JsonNode> listeners() {
    return site.rpc().status().get("listeners").valueStream().toList();
  }

  private static void subscribe(Http http, String event, Callback hook) {
    var body = json("{'server-id': 'test', callback: '%s'}", hook.url());
    assertThat(http.post("/subscribe/" + event, body.toString()).json().has("secret")).isTrue();
  }
}
