package io.amqprelay.e2e.events;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Branches;
import io.amqprelay.harness.Cluster;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.Ports;
import io.amqprelay.harness.Program;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Subscriptions whose documents were written through two CouchDB nodes at once. */
@Tag("slow")
class ReplicatedSubscriptionsIT {
  @RegisterExtension final Fixture site = new Fixture(Cluster.shared());
  private final Http http = new Http(Ports.free(), Http.KEY);
  private final EventClient events = new EventClient(http);

  @Test
  void twoSubscribesBecomeOneThatGetsWhatEitherQueueHeld() {
    var relay = start();
    try (var callback = new Callback()) {
      events.subscribe("order", "s", callback.url(), null);
      var branches = branches();
      var queues = List.of(queueOf(branches), "amqp-relay:kept." + site.name("b"));
      relay.kill();
      site.amqp().publish(site.eventExchange(), "order", "in the first");
      site.amqp()
          .onChannel(
              channel -> {
                channel.queueDeclare(queues.get(1), true, false, false, Map.of());
                return channel.queueBind(queues.get(1), site.eventExchange(), "order");
              });
      site.amqp().publish(site.eventExchange(), "order", "in both");
      branches.write(branches.winner().put("token", site.name("b")).without("_revisions"), 3);

      start();
      callback.awaitCalls(3);
      assertThat(callback.bodies()).containsExactlyInAnyOrder("in the first", "in both", "in both");
      assertThat(branches.live()).hasSize(1);

      events.publish("order", "later");
      events.publish("order", "last");
      await().until(() -> callback.bodies().containsAll(List.of("later", "last")));
      assertThat(callback.bodies()).hasSize(5);

      http.delete("/unsubscribe/order/s").json();
      await().until(() -> queues.stream().noneMatch(site.amqp()::queueExists));
      assertThat(branches.live()).isEmpty();
    }
  }

  @Test
  void aConflictingWriteUndoesNoUnsubscribeAfterARestart() {
    var relay = start();
    events.subscribe("order", "s", Callback.url(Ports.free()), null);
    var branches = branches();
    var queue = queueOf(branches);
    var before = branches.winner();
    http.delete("/unsubscribe/order/s").json();
    relay.kill();
    branches.write(before, 3);
    assertThat(branches.live()).hasSize(1);

    start();
    await().until(() -> branches.live().isEmpty());
    await().until(() -> events.subscriptions("order").isEmpty());
    assertThat(site.amqp().queueExists(queue)).isFalse();

    try (var callback = new Callback()) {
      events.subscribe("order", "s", callback.url(), null);
      events.publish("order", "to the new subscription");
      callback.awaitCalls(1);
    }
  }

  private Program start() {
    EventClient.allowCallbacks(site);
    var relay = http.launch(site, site.cli());
    http.awaitReady();
    return relay;
  }

  private static String queueOf(Branches branches) {
    return "amqp-relay:kept." + branches.winner().get("token").asText();
  }

  private Branches branches() {
    var ids =
        await()
            .until(
                () ->
                    site.couch().documents(site.configDb()).stream()
                        .map(document -> document.get("_id").asText())
                        .filter(id -> id.startsWith("subscriber:"))
                        .toList(),
                found -> !found.isEmpty());
    return new Branches(site.couch(), site.configDb(), ids.get(0));
  }
}
