package io.amqprelay.faults.cluster;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.ServerPair.Server.COUCHDB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Cluster;
import io.amqprelay.harness.CouchCopies;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.PlainCouchClient;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.proxy.Answer;
import io.amqprelay.harness.proxy.CouchProxy;
import io.amqprelay.harness.proxy.Fault;
import io.amqprelay.harness.proxy.TcpProxy;
import java.time.Duration;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** An ack means that a write quorum holds the message. */
class WriteQuorumIT {
  private final Cluster cluster = Cluster.shared();
  @RegisterExtension final Fixture site = new Fixture(cluster);
  private int sent;

  @Test
  void whatOnlyOneNodeHoldsIsNotAckedByAnyRelayAndSurvivesThatNodesDisk() {
    var first = site.startRelay();
    var posts = site.name("posts");
    var queue = json("{arguments: {'x-single-active-consumer': true}}");
    site.rpc().add(Site.spec(posts).set("queue", queue));
    var http = Http.start(site, site.cli());
    await().until(() -> site.amqp().consumers("amqp-relay." + posts) == 2);
    send(posts, 100);
    site.awaitStored(100);

    cluster.kill(COUCHDB, 1, 2);
    send(posts, 1);
    var copies = new CouchCopies(cluster, site.messageDb());
    await("the design document, and a message that is not confirmed")
        .until(() -> copies.count(3) == 102);
    first.kill();
    await().untilAsserted(() -> assertThat(http.get("/readyz").text()).contains("write quorum"));
    send(posts, 99);
    await()
        .during(Duration.ofSeconds(4))
        .until(() -> site.rpc().status(posts).get("backlog").asInt(), held -> held == 100);
    assertThat(http.get("/readyz").status()).isEqualTo(503);
    assertThat(site.cli().run("feed", "post").err())
        .contains(":" + cluster.port(COUCHDB, 3) + " answers, which cannot tell alone");

    cluster.wipe(COUCHDB, 3);
    cluster.start(COUCHDB, 1, 2, 3);

    awaitAllOnce();
    http.awaitReady();
  }

  /** CouchDB's main branch answers so for a document that only its first copy has. */
  @Test
  void aConflictIsNotAckedWhileNoQuorumHoldsTheDocument() {
    try (var couchdb = CouchProxy.to("127.0.0.1", cluster.port(COUCHDB, 1))) {
      site.startRelay(site.cli().withEnv("COUCHDB_URL", cluster.couchUrl(couchdb.port())));
      var posts = site.listen("posts");
      try (var conflicts =
          couchdb.script(
              request -> request.writesTo(site.messageDb()) && request.body().contains("\"seq\""),
              new Answer.RowErrors(
                  "conflict", "Document update conflict.", id -> !id.startsWith("_local/")))) {
        send(posts, 1);
        await().until(() -> conflicts.hits() > 1);
        assertThat(site.rpc().status().toString()).contains("no write quorum holds it");
      }
      awaitAllOnce();
    }
  }

  @Test
  @Tag("slow")
  void storingGoesOnWhileANodeBehindALoadBalancerIsFrozen() {
    var ports = Cluster.NODES.stream().map(node -> cluster.port(COUCHDB, node)).toList();
    try (var balancer = TcpProxy.balancing("127.0.0.1", ports)) {
      site.startRelay(site.cli().withEnv("COUCHDB_URL", cluster.couchUrl(balancer.port())));
      assertStoresWhileFrozen(1);
    }
  }

  @Test
  @Tag("slow")
  void storingGoesOnWhileTheNodeInUseIsFrozen() {
    site.startRelay(cluster.through(site.cli(), 2, 3, 1));
    assertStoresWhileFrozen(2);
  }

  @Test
  @Tag("slow")
  void eachProbeLandsOnAShardOfItsOwn() {
    site.couch().put(site.messageDb() + "?q=5", json("{}"));
    try (var couchdb = CouchProxy.to("127.0.0.1", cluster.port(COUCHDB, 1))) {
      var probes = ConcurrentHashMap.<String>newKeySet();
      couchdb.script(
          request -> {
            if (request.writesTo(site.messageDb())) {
              probes.addAll(JsonNodes.parse(request.body()).findValuesAsText("_id"));
            }
            return false;
          },
          new Answer.ReplyLost());
      site.startRelay(site.cli().withEnv("COUCHDB_URL", cluster.couchUrl(couchdb.port())));
      await().until(() -> probes.size() == 5);

      assertThat(probes)
          .map(id -> site.messageDb() + "/_shards/" + PlainCouchClient.escape(id))
          .map(path -> site.couch().get(path).get("range").asText())
          .doesNotHaveDuplicates();
    }
  }

  /** The repeats make conflicts, for which CouchDB waits until every node has answered. */
  private void assertStoresWhileFrozen(int node) {
    var posts = site.listen("posts");
    send(posts, 200);
    site.awaitStored(200);

    try (Fault frozen = cluster.stall(COUCHDB, node)) {
      sent = 100;
      send(posts, 1_000);
      await()
          .atMost(Duration.ofSeconds(45))
          .until(() -> site.rpc().status(posts), status -> status.get("stored").asInt() >= 1_100);
    }
    awaitAllOnce();
  }

  private void send(String exchange, int count) {
    int first = sent;
    sent += count;
    site.amqp()
        .publish(
            exchange, count, n -> Message.of("post", "" + (first + n)).withId("" + (first + n)));
  }

  private void awaitAllOnce() {
    var all = IntStream.range(0, sent).mapToObj(String::valueOf).toList();
    await()
        .atMost(Duration.ofSeconds(90))
        .pollInterval(Duration.ofSeconds(1))
        .ignoreExceptions()
        .untilAsserted(
            () ->
                assertThat(site.couch().documents(site.messageDb()))
                    .map(document -> document.get("body").asText())
                    .containsExactlyInAnyOrderElementsOf(all));
  }
}
