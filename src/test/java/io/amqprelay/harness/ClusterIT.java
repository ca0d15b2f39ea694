package io.amqprelay.harness;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.ServerPair.Server.COUCHDB;
import static io.amqprelay.harness.ServerPair.Server.RABBITMQ;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.rabbitmq.client.ConnectionFactory;
import io.amqprelay.harness.proxy.Fault;
import java.net.ConnectException;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The cluster's faults do what they say, and the harness's clients outlive them. */
class ClusterIT {
  private final Cluster cluster = Cluster.shared();
  @RegisterExtension final Fixture site = new Fixture(cluster);

  @Test
  @Tag("slow")
  void clientsLeaveAFaultyNodeAndAWipedOneGetsItsCopyBack() throws Exception {
    String queue = declareAt(1, "quorum");
    site.amqp().publish("", queue, "before");
    assertThat(cluster.nodeOfQueue(queue)).isEqualTo(1);

    try (Fault killed = cluster.kill(RABBITMQ, 1);
        Fault wiped = cluster.wipe(COUCHDB, 1)) {
      assertThatThrownBy(cluster.amqp(1)::connection).hasCauseInstanceOf(ConnectException.class);
      site.amqp().publish("", queue, "after");
      await().until(() -> site.amqp().depth(queue) == 2);
      site.couch().put(site.configDb() + "/other", json("{}"));
      var factory = new ConnectionFactory();
      factory.setUri(cluster.url(RABBITMQ, 3));
      try (var connection = factory.newConnection(site.name("client"))) {
        assertThat(cluster.nodesOfConnections(site.name("client"))).containsExactly(3);
      }
    }

    var copies = new CouchCopies(cluster, site.configDb());
    copies.awaitEqualCounts();
    assertThat(copies.count(1)).isEqualTo(2);
    try (Fault stalled = cluster.stall(COUCHDB, 2)) {
      assertThat(site.config().has("message-db")).isTrue();
    }
  }

  @Test
  @Tag("slow")
  void aWipedBrokerNodeGetsItsReplicasBackAndADrainedOneIsRevived() {
    String quorum = declareAt(2, "quorum");
    String stream = declareAt(2, "stream");
    cluster.wipe(RABBITMQ, 2).close();

    try (Fault drained = cluster.drain(1)) {
      assertThatThrownBy(cluster.amqp(1)::connection).hasCauseInstanceOf(ConnectException.class);
    }
    // With node 3 dead, a confirm needs the replica on node 2.
    cluster.kill(RABBITMQ, 3);
    awaitConfirm(quorum);
    awaitConfirm(stream);
    cluster.restore();
    assertThat(cluster.rabbitmqctl(3, "eval", "length(rabbit_nodes:list_serving())."))
        .startsWith("3");
  }

  private String declareAt(int node, String type) {
    Map<String, Object> arguments = Map.of("x-queue-type", type);
    try (var amqp = cluster.amqp(node)) {
      return amqp.onChannel(c -> c.queueDeclare(site.name(type), true, false, false, arguments))
          .getQueue();
    }
  }

  /**
   * What is published while a queue elects its leader may never be confirmed, so each try is short.
   */
  private void awaitConfirm(String queue) {
    Amqp.ChannelCall<Boolean> publish =
        channel -> {
          channel.confirmSelect();
          channel.basicPublish("", queue, Amqp.PERSISTENT, new byte[1]);
          return channel.waitForConfirms(5_000);
        };
    await("a confirm from " + queue)
        .atMost(Duration.ofMinutes(2))
        .ignoreExceptions()
        .until(() -> site.amqp().onChannel(publish));
  }
}
