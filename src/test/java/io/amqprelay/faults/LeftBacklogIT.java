package io.amqprelay.faults;

import static io.amqprelay.harness.JsonNodes.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.proxy.CouchProxy;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What becomes of the messages that wait when a listener is overwritten or removed. The first
 * listener stores into a database of its own, whose outage keeps the backlog waiting.
 */
class LeftBacklogIT extends BehindProxies {
  private static final String DROP = "drop: 'body.card'";

  private final String id = site.name("payments");
  private final String oldDb = site.name("old");

  @BeforeEach
  void allowTheOldDatabase() {
    site.editConfig(config -> config.putArray("allowed-dbs").add(oldDb));
  }

  private ObjectNode spec(String command) {
    return Site.spec(id).set("command", json("{%s}", command));
  }

  private ObjectNode oldSpec() {
    return spec("db: '%s', where: 'body.n != 0'".formatted(oldDb));
  }

  private void publish(int count) {
    site.amqp()
        .publish(id, count, n -> Message.of("paid", "{\"n\":%d,\"card\":\"4111\"}".formatted(n)));
  }

  private CouchProxy.Script stopOldDb() {
    return couchdb.script(request -> request.writesTo(oldDb), UNAVAILABLE);
  }

  private void editListen(JsonNode... specs) {
    site.editConfig(config -> config.putArray("listen").addAll(List.of(specs)));
  }

  private void save(ObjectNode spec, boolean byEdit) {
    if (!byEdit) {
      site.rpc().add(spec);
      return;
    }
    editListen(spec);
    String queue = site.rpc().call("check", spec).at("/replaces/queue").asText();
    await().until(() -> site.amqp().queueExists(queue) && site.amqp().consumers(queue) == 1);
  }

  private long statesOf(String state) {
    return site.rpc().status().get("listeners").findValuesAsText("state").stream()
        .filter(state::equals)
        .count();
  }

  /** Message 0 fails the old condition. */
  private List<JsonNode> awaitOldBacklog(int published) {
    site.settledConfig();
    var stored = site.awaitDocuments(oldDb, published - 1);
    assertThat(stored)
        .map(document -> document.at("/body/n").asInt())
        .containsExactlyInAnyOrderElementsOf(IntStream.range(1, published).boxed().toList());
    return stored;
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aNewQueueWithADropRedactsWhatWaitsOrIsHeldForTheOldOne(boolean byEdit) {
    startRelay();
    site.rpc().add(oldSpec());
    try (var outage = stopOldDb()) {
      publish(50);
      await().until(() -> outage.hits() > 0 && site.amqp().depth("amqp-relay." + id) == 0);

      save(spec("where: 'body.n < 0', " + DROP).put("queue", site.name("second")), byEdit);
      // This is given up again while the old queue still drains.
      await().until(() -> site.config().path("draining").toString().contains("body.card"));
      save(spec("").put("queue", site.name("third")), byEdit);
      await().until(() -> site.amqp().depth("amqp-relay." + id) >= 49);
    }

    assertThat(awaitOldBacklog(50).toString()).doesNotContain("card");
  }

  @Tag("slow")
  @Test
  void everyRelayRedactsWhatItHolds() {
    startRelay();
    startRelay();
    site.rpc().add(oldSpec());
    await().until(() -> site.amqp().consumers("amqp-relay." + id) == 2);
    try (var outage = stopOldDb()) {
      publish(50);
      await().until(() -> outage.hits() > 1 && site.amqp().depth("amqp-relay." + id) == 0);

      site.rpc().add(spec(DROP).put("queue", site.name("second")));
      await().until(() -> site.amqp().depth("amqp-relay." + id) >= 49);
    }

    assertThat(awaitOldBacklog(50).toString()).doesNotContain("card");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aNameThatIsAddedAgainLeavesTheOldBacklogItsConditions(boolean byEdit) {
    startRelay();
    site.rpc().add(oldSpec());
    try (var outage = stopOldDb()) {
      publish(50);
      await().until(() -> outage.hits() > 0);
      site.rpc().call("pause", json("{id: '%s'}", id));
      site.rpc().remove(id);

      save(spec("where: 'body.n == 0', " + DROP), byEdit);
      publish(3);
      site.awaitStored(1);
    }

    assertThat(awaitOldBacklog(50).toString()).doesNotContain("card");
    assertThat(site.amqp().queueExists("amqp-relay." + id)).isFalse();
    publish(3);
    site.awaitStored(2);
    assertThat(site.couch().documents(site.messageDb()))
        .map(document -> document.get("body"))
        .containsExactly(json("{n: 0}"), json("{n: 0}"));
  }

  @Test
  void aQueueThatAnEditTakesBackIsNoLongerRecordedAsDraining() {
    startRelay();
    site.rpc().add(oldSpec());
    try (var outage = stopOldDb()) {
      publish(10);
      await().until(() -> outage.hits() > 0);
      site.rpc().remove(id);

      editListen(oldSpec());

      site.settledConfig();
    }
    awaitOldBacklog(10);
    assertThat(site.rpc().status(id).get("queue").asText()).isEqualTo("amqp-relay." + id);
  }

  /** The backlog is longer than a consumer's prefetch. */
  @Test
  void removingTheListenerOfAnAutoDeleteQueueStoresTheBacklogFirst() {
    assertAutoDeleteBacklogIsStored("name alone", () -> site.rpc().remove(id));
  }

  @Tag("slow")
  @ParameterizedTest
  @ValueSource(strings = {"name alone", "own", "broker-named", "exclusive"})
  void soDoesAnEdit(String kind) {
    assertAutoDeleteBacklogIsStored(kind, this::editListen);
  }

  @Tag("slow")
  @ParameterizedTest
  @ValueSource(strings = {"name alone", "own"})
  void soDoesAnOverwriteThatAddsADrop(String kind) {
    assertAutoDeleteBacklogIsStored(
        kind,
        () -> {
          site.rpc().add(spec(DROP).put("queue", site.name("second")));
          await().until(() -> statesOf("draining") == 1);
        });
    assertThat(site.couch().documents(oldDb).toString()).doesNotContain("card");
  }

  private void assertAutoDeleteBacklogIsStored(String kind, Runnable leave) {
    startRelay();
    if (kind.equals("name alone")) {
      site.amqp().onChannel(channel -> channel.queueDeclare(id, true, false, true, null));
    }
    var queueSpec =
        switch (kind) {
          case "own" -> json("{'auto-delete': true}");
          case "broker-named" -> json("{queue: '', 'auto-delete': true}");
          case "exclusive" -> json("{queue: '%s', exclusive: true}", id);
          default -> json("{queue: '%s'}", id);
        };
    String queue = site.rpc().add(oldSpec().set("queue", queueSpec)).get("queue").asText();
    assertThat(
            site.rpc()
                .call("remove", json("{id: '%s', 'dry-run': true}", id))
                .at("/leaves/fate")
                .asText())
        .isEqualTo("drained");
    try (var outage = stopOldDb()) {
      publish(7000);
      await().until(() -> outage.hits() > 0);
      leave.run();
      await().until(() -> statesOf("draining") == 1);
    }

    await().until(() -> statesOf("draining") == 0);
    awaitOldBacklog(7000);
    if (!kind.equals("exclusive")) {
      await().until(() -> !site.amqp().queueExists(queue));
    }
  }

  @Tag("slow")
  @Test
  void removingThePausedListenerOfAnExclusiveQueueStoresTheBacklog() {
    startRelay();
    site.rpc().add(oldSpec().set("queue", json("{queue: '%s', exclusive: true}", id)));
    site.rpc().call("pause", json("{id: '%s'}", id));
    publish(50);

    site.rpc().remove(id);

    awaitOldBacklog(50);
    await().until(() -> site.rpc().status(id).isMissingNode());
  }

  @Tag("slow")
  @Test
  void aPublisherThatGoesOnDoesNotKeepARemovedListenerRunning() {
    startRelay();
    site.amqp().onChannel(channel -> channel.queueDeclare(id, true, false, true, null));
    site.rpc().add(oldSpec().put("queue", id));
    publish(100);

    site.rpc().remove(id);

    await()
        .until(
            () -> {
              site.amqp().publish(id, 100, n -> Message.of("paid", "{\"n\":0}"));
              return !site.amqp().queueExists(id);
            });
    awaitOldBacklog(100);
  }
}
