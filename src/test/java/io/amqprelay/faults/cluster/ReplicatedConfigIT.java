package io.amqprelay.faults.cluster;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.ServerPair.Server.COUCHDB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Branches;
import io.amqprelay.harness.Cli;
import io.amqprelay.harness.Cluster;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Site;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The config never goes backwards, and no listener loses its queue to a stale read. */
class ReplicatedConfigIT {
  private final Cluster cluster = Cluster.shared();
  @RegisterExtension final Fixture site = new Fixture(cluster);

  @Test
  @Tag("slow")
  void aNodeThatMissedAnAddAndReturnsFirstRemovesNothing() {
    var first = site.startRelay();
    var old = site.listen("old");
    cluster.kill(COUCHDB, 3);
    var added = site.listen("added");
    cluster.kill(COUCHDB, 1, 2);
    cluster.start(COUCHDB, 3);
    assertThat(listenersIn(site.config())).containsExactly(old);

    await().until(() -> first.log().contains("waiting for a quorum to read the document config"));
    assertThat(site.rpc().list().findValuesAsText("id")).containsExactly(old, added);
    first.kill();
    var second = site.launchRelay(site.cli());
    await().until(() -> second.log().contains("waiting for a quorum to read the document config"));
    site.amqp().publish(added, "post", "while only the old copy answers");
    cluster.start(COUCHDB, 1, 2);

    site.awaitStored(1);
    site.rpc().awaitRelays(1);
    assertSavedAndStoring(List.of(old, added), 1);
  }

  @Test
  @Tag("slow")
  void addsAndEditsThroughDifferentNodesAreAllKept() {
    site.startRelay(throughCouchNode(1));
    var other = cluster.couch(2);
    var adding = new AtomicBoolean(true);
    var edits =
        CompletableFuture.supplyAsync(
            () -> {
              int count = 0;
              while (adding.get()) {
                String key = "edit" + count++;
                other.edit(
                    site.configDb(), "config", it -> it.withObjectProperty("notes").put(key, 1));
              }
              return count;
            });
    var added = new ArrayList<String>();
    try {
      for (int n = 0; n < 25; n++) {
        added.add(site.listen("posts" + n));
      }
    } finally {
      adding.set(false);
    }
    int edited = edits.join();

    assertSavedAndStoring(added, 0);
    assertThat(site.config().get("notes")).hasSize(edited);
  }

  @Test
  void aLongerBranchLosesNoAddAndUndoesNoRemovalAfterARestart() {
    var relay = site.startRelay();
    var removed = site.listen("removed");
    var edited = site.listen("edited");
    var base = branches("config").winner();
    var added = site.listen("added");
    site.rpc().remove(removed);
    await().ignoreExceptions().until(() -> declared().toString().contains(edited));
    relay.kill();

    var byEdit = site.name("by-edit");
    base.withArrayProperty("listen").removeIf(it -> it.get("id").asText().equals(edited));
    base.withArrayProperty("listen").add(Site.spec(byEdit));
    branches("config").write(base, 10);
    site.startRelay();

    assertSavedAndStoring(List.of(added, byEdit), 0);
    await().until(() -> !site.amqp().queueExists("amqp-relay." + edited));
    await().until(() -> !site.amqp().queueExists("amqp-relay." + removed));
  }

  @Test
  @Tag("slow")
  void aConfigThatHasLostWritesDeletesNoQueueUntilACommandDoes() {
    site.editConfig(config -> config.putArray("listen"));
    var relay = site.startRelay();
    var older = branches("config").winner();
    var added = site.listen("added");
    await().ignoreExceptions().until(() -> declared().toString().contains(added));
    relay.kill();
    site.couch()
        .post(site.configDb() + "/_purge", json("{config: [%s]}", site.config().get("_rev")));
    await().until(() -> !site.couch().exists(site.configDb() + "/config?r=3"));
    branches("config").write(older, 1);

    var next = site.startRelay();
    await().until(() -> next.log().contains("is older than the listener " + added));
    site.amqp().publish(added, "post", "kept in the queue");
    site.listen("added");

    site.awaitStored(1);
  }

  @Test
  @Tag("slow")
  void anOlderOffsetThatWinsAConflictRewindsNoStream() {
    var relay = site.startRelay();
    var id = site.name("stream");
    var spec = Site.spec(id);
    spec.set(
        "queue",
        json(
            "{queue: '%s', arguments: {'x-queue-type': 'stream', 'x-initial-cluster-size': 1}}",
            id));
    site.rpc().add(spec);
    site.amqp().publish(id, "post", "first");
    var offsets = branches(await().ignoreExceptions().until(this::offsetId, it -> true));
    var older = offsets.winner();
    site.amqp().publish(id, "post", "second");
    await().until(() -> offsets.winner().path("offset").asInt() == 1);
    relay.kill();
    offsets.write(older.deepCopy(), 5);

    site.startRelay();
    await().until(() -> offsets.live().size() == 1);
    assertThat(offsets.winner().path("offset").asInt()).isEqualTo(1);

    offsets.write(older.without("_revisions"), 20);
    site.amqp().publish(id, "post", "third");
    await().until(() -> offsets.winner().path("offset").asInt() == 2 && offsets.live().size() == 1);
    assertThat(site.rpc().status(id).path("repeated").asInt()).isZero();
    assertThat(site.couch().count(site.messageDb())).isEqualTo(3);
  }

  @Test
  @Tag("slow")
  void aMereMemberAddsRemovesAndMerges() {
    var user = site.name("member");
    site.couch().send("PUT", "_users", new byte[0]);
    site.couch()
        .put(
            "_users/org.couchdb.user:" + user,
            json("{type: 'user', roles: [], name: '%s', password: 'secret'}", user));
    site.couch().createDb(site.messageDb());
    site.couch().createDb(site.messageDb() + "-rejected");
    for (var db : List.of(site.configDb(), site.messageDb(), site.messageDb() + "-rejected")) {
      site.couch().put(db + "/_security", json("{members: {names: ['%s']}}", user));
    }
    var url = "http://%s:secret@127.0.0.1:%d".formatted(user, cluster.port(COUCHDB, 1));
    site.startRelay(site.cli().withEnv("COUCHDB_URL", url));
    var removed = site.listen("removed");
    var base = branches("config").winner();
    var added = site.listen("added");
    site.rpc().remove(removed);
    await().until(() -> !site.amqp().queueExists("amqp-relay." + removed));

    base.withArrayProperty("listen").add(Site.spec(site.name("by-edit")));
    branches("config").write(base, 10);

    assertSavedAndStoring(List.of(added, site.name("by-edit")), 0);
  }

  private Branches branches(String id) {
    return new Branches(site.couch(), site.configDb(), id);
  }

  private String offsetId() {
    return site.couch().documents(site.configDb()).stream()
        .map(document -> document.get("_id").asText())
        .filter(id -> id.startsWith("offset:"))
        .findFirst()
        .orElseThrow();
  }

  private JsonNode declared() {
    return site.couch().get(site.configDb() + "/declared");
  }

  private Cli throughCouchNode(int node) {
    return site.cli().withEnv("COUCHDB_URL", cluster.url(COUCHDB, node));
  }

  private static List<String> listenersIn(JsonNode config) {
    return config.path("listen").findValuesAsText("id");
  }

  private void assertSavedAndStoring(List<String> listeners, int storedBefore) {
    await()
        .atMost(Duration.ofSeconds(60))
        .untilAsserted(
            () -> {
              assertThat(branches("config").live())
                  .singleElement()
                  .satisfies(
                      it ->
                          assertThat(listenersIn(it))
                              .containsExactlyInAnyOrderElementsOf(listeners));
              assertThat(listeners)
                  .allMatch(id -> site.rpc().status(id).path("state").asText().equals("running"));
            });
    listeners.forEach(exchange -> site.amqp().publish(exchange, "post", exchange));
    site.awaitStored(storedBefore + listeners.size());
  }
}
