package io.amqprelay.faults.cluster;

import static io.amqprelay.harness.ServerPair.Server.RABBITMQ;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Cli;
import io.amqprelay.harness.Cluster;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Ports;
import io.amqprelay.harness.Program;
import io.amqprelay.harness.SocketClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** There is a leader again after its node fails, and never more than one. */
class LeaderFailoverIT {
  private static final Duration PROMISED = Duration.ofSeconds(30);
  private static final String NO_LEADER = "no relay is the leader";

  private final Cluster cluster = Cluster.shared();
  @RegisterExtension final Fixture site = new Fixture(cluster);
  private final List<Running> relays = new ArrayList<>();

  private record Running(Http http, Program process) {
    JsonNode status() {
      return http.get("/status").json();
    }

    boolean leads() {
      return process.isAlive() && status().path("lead").asBoolean();
    }
  }

  @Test
  void anotherRelayLeadsWhileTheLeadersNodeStaysDown() {
    var first = start(site.cli(), 1);
    var second = start(site.cli(), 2, 3, 1);
    assertThat(leaders()).containsExactly(first);

    cluster.kill(RABBITMQ, 1);

    awaitWithOneLeaderAtMost(PROMISED, second::leads);
    second.http().awaitReady();
    assertThat(first.http().get("/metrics").text()).contains("amqp_relay_has_leader 0");
    assertThat(second.http().get("/metrics").text()).contains("amqp_relay_has_leader 1");
    site.amqp().publish(site.listen("posts"), "user.alice", "hello");
    assertThat(site.awaitFeed("user.alice", 1)).hasSize(1);
  }

  @Test
  @Tag("slow")
  void commandsAndEventsWorkBesideTheQueuesOfADeadNode() {
    int pubsub = Ports.free();
    site.editConfig(
        config ->
            config
                .put("queue-type", "quorum")
                .set("gateways", JsonNodes.json("{'simple-pubsub': {listen: '%d'}}", pubsub)));
    var doomed = start(site.cli(), 1, 2, 3);
    try (var subscriber = subscribe(pubsub, "chat");
        var node = cluster.amqp(1)) {
      assertThat(doomed.http().post("/publish/chat", "1").status()).isEqualTo(202);
      assertThat(subscriber.readLine()).contains("chat");
      var classic = site.name("classic");
      node.onChannel(it -> it.queueDeclare(classic, true, false, false, Map.of()));
      node.onChannel(it -> it.queueBind(classic, site.eventExchange(), "orders"));
      var survivor = start(site.cli(), 2, 3, 1);

      cluster.kill(RABBITMQ, 1);
      doomed.process().kill();

      await().until(() -> !survivor.status().path("has-leader").asBoolean());
      assertThat(site.rpc().status().path("problems").toString()).contains(NO_LEADER);
      assertThat(site.rpc().error("remove", JsonNodes.json("{id: 'posts'}")).toString())
          .contains(NO_LEADER);
      await().atMost(PROMISED).until(survivor::leads);
      assertThat(survivor.http().post("/publish/chat", "2").status()).isEqualTo(202);
      assertThat(survivor.http().post("/publish/orders", "3").error())
          .contains("503", "whose node is down", "other queues may have it");
      assertThat(site.awaitFeed("orders", 1)).hasSize(1);
    }
    var posts = site.name("posts");
    site.cli().run("add", posts, "--exchange", posts).ok();
    assertThat(site.cli().run("status").ok().out())
        .contains("(leader)", posts, "nodes: RabbitMQ 127.0.0.1:" + cluster.port(RABBITMQ, 2));
  }

  @Test
  @Tag("slow")
  void withoutAMajorityTheLeaderStepsDownAndSaysSo() {
    var only = start(site.cli(), 1, 2, 3);

    try (var cutOff = cluster.stall(RABBITMQ, 2, 3)) {
      await().atMost(Duration.ofSeconds(10)).until(() -> !only.leads());
      assertThat(only.status().path("has-leader").asBoolean(true)).isFalse();
      assertThat(only.http().get("/readyz").error()).contains("503", NO_LEADER);
      assertThat(only.http().get("/metrics").text()).contains("amqp_relay_has_leader 0");
    }

    await().atMost(PROMISED).until(only::leads);
  }

  @Test
  @Tag("slow")
  void aRelayLeadsAgainAfterTheLeadersNodeFreezes() {
    var first = start(site.cli(), 1, 2, 3);
    var second = start(site.cli(), 2, 3, 1);

    cluster.stall(RABBITMQ, 1);

    // Sooner than the other nodes can have dropped it, at RabbitMQ's default net_ticktime.
    awaitWithOneLeaderAtMost(
        Duration.ofSeconds(45), () -> second.leads() || (usesOneOf(first, 2, 3) && first.leads()));
  }

  @Test
  @Tag("slow")
  void theLeaderMovesOffADrainedNode() {
    var only = start(site.cli(), 1, 2, 3);

    cluster.drain(1);

    await().atMost(PROMISED).until(() -> usesOneOf(only, 2, 3) && only.leads());
    assertThat(site.cli().run("status").ok().out()).contains("(leader)", "nodes: RabbitMQ");
  }

  private Running start(Cli cli, int... nodes) {
    var http = new Http(Ports.free(), Http.KEY);
    var relay = new Running(http, http.launch(site, cluster.through(cli, nodes)));
    http.awaitReady();
    relays.add(relay);
    return relay;
  }

  /** A simple_pubsub client. Its own message comes back once the subscription is in force. */
  private static SocketClient subscribe(int port, String topic) {
    var client = await().ignoreExceptions().until(() -> new SocketClient(port), it -> true);
    client.write(JsonNodes.json("{sub: '%s'}", topic) + "\n");
    client.write(JsonNodes.json("{pub: {chan: '%s', msg: 0}}", topic) + "\n");
    assertThat(client.readLine()).contains(topic);
    return client;
  }

  private List<Running> leaders() {
    return relays.stream().filter(Running::leads).toList();
  }

  private void awaitWithOneLeaderAtMost(Duration limit, BooleanSupplier condition) {
    await()
        .atMost(limit)
        .until(
            () -> {
              assertThat(leaders()).hasSizeLessThan(2);
              return condition.getAsBoolean();
            });
  }

  private boolean usesOneOf(Running relay, int one, int other) {
    String node = relay.status().at("/nodes/rabbitmq/current").asText();
    return node.endsWith(":" + cluster.port(RABBITMQ, one))
        || node.endsWith(":" + cluster.port(RABBITMQ, other));
  }
}
