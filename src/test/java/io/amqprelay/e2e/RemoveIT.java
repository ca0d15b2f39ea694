package io.amqprelay.e2e;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.Site.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.proxy.Answer;
import io.amqprelay.harness.proxy.CouchProxy;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RemoveIT {
  @RegisterExtension final Fixture site = new Fixture();

  private final String id = site.name("posts");

  @Test
  void leavesAQueueThatTheUserNamedWithItsMessages() {
    site.startRelay();
    site.rpc().add(spec(id).put("queue", id));
    Numbered.publish(site, id, "feed", 0, 3000);

    assertThat(site.rpc().remove(id)).isEqualTo(json("{id: '%s', removed: true}", id));

    assertThat(site.rpc().list()).isEmpty();
    assertThat(site.config().get("listen")).isEmpty();
    await().until(() -> site.amqp().consumers(id) == 0);
    Numbered.publish(site, "", id, 3000, 3010);
    await()
        .untilAsserted(
            () ->
                assertThat(site.couch().count(site.messageDb()) + site.amqp().depth(id))
                    .isEqualTo(3010));
    assertThat(site.amqp().depth(id)).isGreaterThanOrEqualTo(10);
    assertThat(site.rpc().remove(id).get("removed").asBoolean()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(strings = {"{}", "{queue: ''}", "{queue: {arguments: {'x-queue-type': 'quorum'}}}"})
  void drainsAnOwnedQueueAndThenDeletesIt(String members) {
    site.startRelay();
    var queue =
        site.rpc().add(spec(id).setAll((ObjectNode) json("%s", members))).get("queue").asText();
    Numbered.publish(site, id, "feed", 0, 2000);

    site.rpc().remove(id);

    assertDrainedAndForgotten(queue, 2000);
  }

  @Test
  void aRestartFinishesTheDraining() {
    String queue;
    try (var proxy = CouchProxy.to("127.0.0.1", site.servers().couchPort())) {
      var relay =
          site.startRelay(site.cli().withEnv("COUCHDB_URL", site.servers().couchUrl(proxy.port())));
      queue = site.rpc().add(spec(id)).get("queue").asText();
      var outage =
          proxy.script(
              request -> request.writesTo(site.messageDb()), Answer.error(503, "busy", "later"));
      Numbered.publish(site, id, "feed", 0, 100);
      await().until(() -> outage.hits() > 0);

      site.rpc().remove(id);
      assertThat(site.rpc().list()).isEmpty();
      relay.kill();
    }
    site.amqp().publish(id, "feed", "too late: the queue is unbound");
    await().until(() -> site.amqp().depth(queue), depth -> depth == 100);
    assertThat(site.couch().count(site.messageDb())).isZero();

    site.startRelay();

    assertDrainedAndForgotten(queue, 100);
  }

  private void assertDrainedAndForgotten(String queue, int count) {
    await().until(() -> !site.amqp().queueExists(queue));
    assertThat(site.couch().count(site.messageDb())).isEqualTo(count);
    Numbered.assertFeed(site, "feed", count);
    await()
        .untilAsserted(
            () -> {
              assertThat(site.config().toString()).doesNotContain(queue);
              assertThat(site.rpc().status().get("listeners")).isEmpty();
            });
  }
}
