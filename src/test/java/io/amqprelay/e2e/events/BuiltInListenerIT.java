package io.amqprelay.e2e.events;

import static io.amqprelay.harness.JsonNodes.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Site;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Only on the default exchange do the built-in listener and its replacement share a queue. */
@Tag("slow")
class BuiltInListenerIT {
  private static final String EXCHANGE = "amqp-relay-events";

  @RegisterExtension final Fixture site = new Fixture();

  @BeforeEach
  void startRelay() {
    site.editConfig(config -> config.put("event-exchange", EXCHANGE));
    EventClient.allowCallbacks(site);
    site.startRelay();
  }

  @Test
  void staysBoundWhenAReplacementFailsOrIsRemoved() {
    var refused = Site.spec(EXCHANGE).put("id", "events");
    refused
        .withArray("binding")
        .add(json("{exchange: 'amq.headers', arguments: {'x-match': 'neither'}}"));
    assertThat(site.rpc().error("add", refused).toString()).contains("x-match");
    site.amqp().publish(EXCHANGE, "after-failure", "stored");
    assertThat(site.awaitFeed("after-failure", 1)).hasSize(1);

    site.rpc().add(Site.spec(EXCHANGE).put("id", "events"));
    site.rpc().remove("events");
    site.amqp().publish(EXCHANGE, "after-removal", "stored");
    assertThat(site.awaitFeed("after-removal", 1)).hasSize(1);
    assertThat(site.settledConfig().has("draining")).isFalse();
  }

  @Test
  void aReplacementOnItsQueueGetsOnlyWhatItBinds() {
    var record = site.configDb() + "/built-in";
    await().ignoreExceptions().until(() -> !site.couch().get(record).get("queues").isEmpty());

    site.rpc().add(json("{id: 'events', binding: {exchange: '%s', 'routing-key': 'a'}}", EXCHANGE));
    await().until(() -> site.couch().get(record).get("queues").isEmpty());

    site.amqp().publish(EXCHANGE, "b", "not bound");
    site.amqp().publish(EXCHANGE, "a", "stored");
    site.awaitFeed("a", 1);
    assertThat(site.couch().count(site.messageDb())).isOne();
  }

  @Test
  void theBacklogOfARemovedReplacementIsRedactedAsItWouldHaveBeen() {
    site.rpc()
        .add(Site.spec(EXCHANGE).put("id", "events").set("command", json("{drop: 'body.card'}")));
    site.rpc().call("pause", json("{id: 'events'}"));
    site.amqp().publish(EXCHANGE, "paid", "{\"card\":4111,\"n\":1}");

    site.rpc().remove("events");

    assertThat(site.awaitFeed("paid", 1).get(0).get("body")).isEqualTo(json("{n: 1}"));
    site.settledConfig();
  }
}
