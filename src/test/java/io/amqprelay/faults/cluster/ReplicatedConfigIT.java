package io.amqprelay.faults.cluster;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.ServerPair.Server.COUCHDB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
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
@Tag("slow")
class ReplicatedConfigIT {
  private final Cluster cluster = Cluster.shared();
  @RegisterExtension final Fixture site = new Fixture(cluster);

  @Test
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
    var base = (ObjectNode) site.couch().get(site.configDb() + "/config?revs=true");
    var added = site.listen("added");
    site.rpc().remove(removed);
    relay.kill();

    var byEdit = site.name("by-edit");
    base.withArrayProperty("listen").removeIf(it -> it.get("id").asText().equals(edited));
    base.withArrayProperty("listen").add(Site.spec(byEdit));
    writeBranch(base, 10);
    site.startRelay();

    assertSavedAndStoring(List.of(added, byEdit), 0);
    await().until(() -> !site.amqp().queueExists("amqp-relay." + edited));
    await().until(() -> !site.amqp().queueExists("amqp-relay." + removed));
  }

  @Test
  void aConfigThatHasLostWritesDeletesNoQueueUntilACommandDoes() {
    var relay = site.startRelay();
    var older = (ObjectNode) site.couch().get(site.configDb() + "/config?revs=true");
    var added = site.listen("added");
    await().ignoreExceptions().until(() -> declared().toString().contains(added));
    relay.kill();
    site.couch()
        .post(site.configDb() + "/_purge", json("{config: [%s]}", site.config().get("_rev")));
    await().until(() -> !site.couch().exists(site.configDb() + "/config?r=3"));
    writeBranch(older, 1);

    var next = site.startRelay();
    await().until(() -> next.log().contains("is older than the listener " + added));
    site.amqp().publish(added, "post", "kept in the queue");
    site.listen("added");

    site.awaitStored(1);
  }

  private JsonNode declared() {
    return site.couch().get(site.configDb() + "/declared");
  }

  private Cli throughCouchNode(int node) {
    return site.cli().withEnv("COUCHDB_URL", cluster.url(COUCHDB, node));
  }

  /** Stores what so many edits through a node that was cut off would leave behind. */
  private void writeBranch(ObjectNode document, int edits) {
    var history = (ObjectNode) document.get("_revisions");
    for (int n = 0; n < edits; n++) {
      history.withArrayProperty("ids").insert(0, "%032x".formatted(n + 1));
    }
    history.put("start", history.get("start").asInt() + edits);
    document.put("_rev", history.get("start") + "-" + history.at("/ids/0").asText());
    site.couch()
        .put(
            site.configDb() + "/" + document.get("_id").asText() + "?new_edits=false&w=3",
            document);
  }

  private static List<String> listenersIn(JsonNode config) {
    return config.path("listen").findValuesAsText("id");
  }

  private void assertSavedAndStoring(List<String> listeners, int storedBefore) {
    await()
        .atMost(Duration.ofSeconds(60))
        .untilAsserted(
            () -> {
              var leaves = site.couch().get(site.configDb() + "/config?open_revs=all&r=3");
              assertThat(leaves.findValues("ok"))
                  .filteredOn(leaf -> !leaf.has("_deleted"))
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
