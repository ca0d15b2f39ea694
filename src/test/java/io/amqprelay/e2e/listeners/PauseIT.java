package io.amqprelay.e2e.listeners;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.JsonNodes.texts;
import static io.amqprelay.harness.Site.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.proxy.Answer;
import io.amqprelay.harness.proxy.CouchProxy;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class PauseIT {
  @RegisterExtension final Fixture site = new Fixture();

  private final String id = site.name("posts");

  private void publish(String exchange, int count) {
    site.amqp().publish(exchange, count, n -> Message.of(exchange, "m" + n));
  }

  private void assertStoredOnceAndInOrder(int count) {
    assertThat(texts(site.awaitFeed(id, count), "/body"))
        .isEqualTo(IntStream.range(0, count).mapToObj(n -> "m" + n).toList());
  }

  private void call(String method, String listener) {
    site.rpc().call(method, json("{id: '%s'}", listener));
  }

  @Test
  void aPauseKeepsTheQueueAndItsBacklogThroughARestart() {
    var relay = site.startRelay();
    site.rpc().add(spec(id));

    assertThat(site.cli().run("pause", id).ok().out()).isEqualTo("paused " + id + "\n");

    assertThat(site.amqp().consumers("amqp-relay." + id)).isZero();
    relay.terminate().ok();
    site.startRelay();
    publish(id, 50);
    await().until(() -> site.rpc().status(id).get("backlog").intValue() == 50);
    assertThat(site.rpc().status(id).get("state").asText()).isEqualTo("paused");
    assertThat(site.amqp().depth("amqp-relay." + id)).isEqualTo(50);
    assertThat(site.rpc().call("pause", json("{id: '%s'}", id)))
        .isEqualTo(json("{id: '%s', paused: true, changed: false}", id));

    assertThat(site.cli().run("resume", id).ok().out()).isEqualTo("resumed " + id + "\n");

    assertStoredOnceAndInOrder(50);
    assertThat(site.rpc().status(id).get("state").asText()).isEqualTo("running");
  }

  @Test
  void pausingUnderLoadLosesAndRepeatsNothing() {
    site.startRelay();
    site.rpc().add(spec(id));
    call("pause", id);
    publish(id, 4000);

    while (site.amqp().depth("amqp-relay." + id) > 0) {
      call("resume", id);
      call("pause", id);
    }

    assertThat(site.couch().count(site.messageDb())).isEqualTo(4000);
  }

  @Test
  void refusesAnUnknownListenerAndAQueueThatAPauseWouldDelete() {
    site.startRelay();
    site.rpc().add(json("{id: 'brief', queue: {queue: '%s', 'auto-delete': true}}", id));

    assertThat(site.rpc().error("pause", json("{id: 'brief'}")).toString()).contains("auto-delete");
    for (boolean durable : new boolean[] {true, false}) {
      var queue = site.name("theirs" + durable);
      site.amqp().onChannel(channel -> channel.queueDeclare(queue, durable, false, true, null));
      site.rpc().add(json("{id: '%1$s', queue: '%1$s'}", queue));

      assertThat(site.rpc().error("pause", json("{id: '%s'}", queue)).toString())
          .contains("auto-delete");
      assertThat(site.amqp().consumers(queue)).isOne();
    }
    var expiring = site.name("expiring");
    site.amqp()
        .onChannel(
            channel ->
                channel.queueDeclare(expiring, true, false, false, Map.of("x-expires", 60_000)));
    site.rpc().add(json("{id: 'expiring', queue: '%s'}", expiring));
    assertThat(site.rpc().error("pause", json("{id: 'expiring'}")).toString())
        .contains("has x-expires");
    assertThat(site.rpc().error("pause", json("{id: 'typo'}")).toString())
        .contains("no listener typo");
  }

  @Test
  void pausingOrRemovingGivesBackWhatCouchDbHasNotTaken() {
    try (var proxy = CouchProxy.to("127.0.0.1", site.servers().couchPort())) {
      site.startRelay(site.cli().withEnv("COUCHDB_URL", site.servers().couchUrl(proxy.port())));
      var removed = site.name("removed");
      site.rpc().add(spec(id).put("queue", id));
      site.rpc().add(spec(removed).put("queue", removed));
      var marker = site.listen("marker");
      try (var outage =
          proxy.script(
              request -> request.writesTo(site.messageDb()), Answer.error(503, "busy", "later"))) {
        publish(id, 100);
        publish(removed, 100);
        await().until(() -> outage.hits() > 0);
        await().until(() -> site.amqp().depth(id) + site.amqp().depth(removed) == 0);

        site.rpc().remove(removed);
        call("pause", id);

        await().until(() -> site.amqp().depth(id) == 100 && site.amqp().depth(removed) == 100);
      }
      // Writes go in order, so whatever the relay still held would be stored by the time this is.
      publish(marker, 1);
      site.awaitFeed(marker, 1);
      assertThat(site.couch().count(site.messageDb())).isOne();
      call("resume", id);
      assertStoredOnceAndInOrder(100);
    }
  }

  @Test
  void removingStoresWhatItHoldsOfAQueueThatGoesWithItsConsumer() {
    try (var proxy = CouchProxy.to("127.0.0.1", site.servers().couchPort())) {
      site.startRelay(site.cli().withEnv("COUCHDB_URL", site.servers().couchUrl(proxy.port())));
      var theirs = site.name("theirs");
      site.amqp().onChannel(channel -> channel.queueDeclare(theirs, true, false, true, null));
      site.rpc().add(spec(theirs).put("queue", theirs));
      site.rpc().add(spec(id).set("queue", json("{queue: '%s', 'auto-delete': true}", id)));

      try (var outage =
          proxy.script(
              request -> request.writesTo(site.messageDb()), Answer.error(503, "busy", "later"))) {
        publish(id, 100);
        publish(theirs, 100);
        await().until(() -> outage.hits() > 0);
        for (var listener : List.of(id, theirs)) {
          await().until(() -> site.amqp().depth(listener) == 0);
          await().until(() -> site.rpc().status(listener).get("backlog").intValue() == 100);
          site.rpc().remove(listener);
        }
      }

      assertStoredOnceAndInOrder(100);
      assertThat(site.awaitFeed(theirs, 100)).hasSize(100);
    }
  }
}
