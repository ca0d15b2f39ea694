package io.amqprelay.faults;

import static io.amqprelay.harness.JsonNodes.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;
import static org.awaitility.Awaitility.await;

import com.rabbitmq.client.AMQP.BasicProperties;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Program;
import io.amqprelay.harness.Rpc;
import io.amqprelay.harness.ServerPair;
import io.amqprelay.harness.ServerPair.Server;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.proxy.Fault;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What no proxy can stand in for. These tests take turns on a pair of servers of their own. */
@ResourceLock("the servers of WholeServerIT")
@Tag("slow")
class WholeServerIT extends BehindProxies {
  @AutoClose private static ServerPair servers;

  WholeServerIT() {
    super(servers);
  }

  @BeforeAll
  static void startServers() {
    servers = ServerPair.start("", "[couchdb]\nmax_document_size = 10000");
  }

  @ParameterizedTest
  @EnumSource
  void aKilledServerLosesNothingAndTheRelayResumesByItself(Server server) {
    var first = site.startRelay();
    var kinds = Stream.of("classic", "quorum", "stream").map(this::owned).toList();
    first.terminate();
    // Killed within a second or so of creating a queue or a stream, RabbitMQ 4.2.5 may come back
    // unable to read or write it. A clean stop saves them.
    servers.rabbitmqctl("stop_app");
    servers.rabbitmqctl("start_app");
    var relay = site.startRelay();
    awaitTakingMessages(kinds);
    kinds.forEach(posts -> posts.sendWithIds(1_000));
    servers.kill(server);
    Logs.awaitMatch(relay, server == Server.COUCHDB ? "WARN.*CouchDB" : "WARN.*(RabbitMQ|broker)");
    servers.startAgain(server);
    awaitTakingMessages(kinds);
    kinds.forEach(posts -> posts.sendWithIds(10));
    kinds.forEach(posts -> posts.awaitLast(RECOVERY));
    kinds.forEach(Posts::awaitOnce);
  }

  @Test
  void duringABrokerAlarmTheRelayKeepsConsumingAndAcking() {
    startRelay();
    var posts = owned("classic");
    try (Fault held = couchTcpProxy.refuse()) {
      // More than a consumer may hold, so the queue empties only if acks get through.
      posts.send(12_000);
      assertThat(site.amqp().depth(posts.queue)).isPositive();
      raiseAlarmWhileTheRelayReplies();
    }
    try {
      site.awaitStored(12_000);
      await()
          .untilAsserted(
              () -> assertThat(list("queues", "name", "messages")).contains(posts.queue + "\t0"));
    } finally {
      servers.rabbitmqctl("set_vm_memory_high_watermark", "0.6");
    }
    posts.awaitOnceInOrder();
  }

  @Test
  void aDocumentOverCouchDbsOwnLimitIsSetAsideAndItsNeighboursAreStored() {
    site.startRelay();
    var posts = owned("classic");
    posts.send(50);
    posts.sendAlso(Message.of("post", "long ".repeat(4_000)));
    posts.send(50);
    posts.awaitOnceInOrder();
    assertThat(JsonNodes.texts(site.couch().documents(site.messageDb() + "-rejected"), "/reason"))
        .singleElement(STRING)
        .contains("too_large");
  }

  @Test
  void threeRelaysStartedAtOnceOnEmptyServersActAsOne() {
    var defaults = site.cli().withoutEnv("RELAY_CONFIG_DB");
    var relays = Stream.generate(() -> site.launchRelay(defaults)).limit(3).toList();
    var rpc = new Rpc(site.amqp(), "amqp-relay-command");
    rpc.awaitRelays(3);
    assertThat(JsonNodes.texts(rpc.statuses(3, Duration.ofSeconds(30)), "/lead"))
        .containsExactlyInAnyOrder("true", "false", "false");
    assertThat(site.couch().get("amqp-relay/config?conflicts=true").has("_conflicts")).isFalse();

    // The broker names this queue, so relays that each declared it would make three.
    var spec = Site.spec(site.name("posts")).set("queue", json("{queue: ''}"));
    var replies = rpc.replies(Rpc.request("add", spec).toString(), 2, Duration.ofSeconds(5));
    assertThat(replies).hasSize(1);
    var queue = replies.get(0).at("/result/queue").asText();
    var posts = new Posts(rpc, site.couch(), "amqp-messages", site.name("posts"), queue);
    posts.awaitConsumers(3);
    posts.send(300);
    posts.awaitOnce();
    assertThat(site.couch().get("amqp-relay/config").get("listen")).hasSize(1);
    assertThat(list("bindings", "source_name")).containsOnlyOnce(posts.id);
    assertThat(relays).allMatch(Program::isAlive);
  }

  private Posts owned(String type) {
    return listen(type, json("{arguments: {'x-queue-type': '%s'}}", type));
  }

  /** The broker listens a moment before its quorum queues and streams take messages. */
  private static void awaitTakingMessages(List<Posts> queues) {
    var probe = Message.of("probe", "anybody there?");
    await().ignoreExceptions().untilAsserted(() -> queues.forEach(it -> it.sendAlso(probe)));
  }

  /**
   * An alarm blocks a connection only once it publishes, as the relay does when it replies. Nobody
   * can publish the command by then, so it waits in a queue, and arrives as a dead letter.
   */
  private void raiseAlarmWhileTheRelayReplies() {
    site.amqp()
        .onChannel(
            channel -> {
              Map<String, Object> onward = Map.of("x-dead-letter-exchange", site.commandExchange());
              var waiting = channel.queueDeclare("", false, true, true, onward).getQueue();
              var replyTo = channel.queueDeclare().getQueue();
              channel.confirmSelect();
              channel.basicPublish(
                  "",
                  waiting,
                  new BasicProperties.Builder().replyTo(replyTo).build(),
                  Rpc.request("status", json("{}")).toString().getBytes(UTF_8));
              channel.waitForConfirmsOrDie();
              var command = channel.basicGet(waiting, false);
              servers.rabbitmqctl("set_vm_memory_high_watermark", "absolute", "1MB");
              await().until(() -> list("connections", "state").contains("blocking"));
              channel.basicReject(command.getEnvelope().getDeliveryTag(), false);
              return command;
            });
    await().untilAsserted(() -> assertThat(list("connections", "state")).contains("blocked"));
  }

  private static List<String> list(String what, String... columns) {
    var args = Stream.concat(Stream.of("list_" + what), Stream.of(columns));
    return servers.rabbitmqctl(args.toArray(String[]::new)).lines().toList();
  }
}
