package io.amqprelay.faults;

import static io.amqprelay.harness.JsonNodes.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Program;
import io.amqprelay.harness.Rpc;
import io.amqprelay.harness.Site;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The relay's own queues in a virtual host whose default queue type is not classic. */
class DefaultQueueTypeIT {
  @RegisterExtension final Fixture site = new Fixture();

  private final String vhost = site.name("vhost");
  private final String url = site.servers().amqpUrl() + "/" + vhost;
  @AutoClose private final Amqp amqp = new Amqp(url);
  private final Rpc rpc = new Rpc(amqp, site.commandExchange());

  @Test
  void quorumQueuesOutlastTheDefaultDeliveryLimit() {
    createVirtualHost("quorum");
    // A callback host turns events on, and with them the built-in listener.
    site.editConfig(config -> config.putArray("callback-hosts").add("127.0.0.1"));
    var relay = startRelay();
    var posts = listen(Site.spec("posts"));
    var brokerNamed = listen(Site.spec("named").put("queue", ""));
    var events = rpc.status("events").get("queue").asText();
    assertThat(posts.status().has("warnings")).isFalse();
    relay.kill();
    posts.awaitConsumers(0);
    await().until(() -> amqp.consumers(events) == 0);

    posts.send(1);
    brokerNamed.send(1);
    amqp.publish(site.eventExchange(), "event", "{}");
    redeliver(posts.queue, 25);
    redeliver(events, 25);

    startRelay();
    posts.awaitOnce();
    brokerNamed.awaitOnce();
    assertThat(site.awaitFeed("event", 1)).hasSize(1);
  }

  @Test
  void anExistingQuorumQueueWithTheDefaultLimitIsReadAndWarnedOf() {
    createVirtualHost("quorum");
    amqp.onChannel(channel -> channel.queueDeclare("amqp-relay.posts", true, false, false, null));
    startRelay();

    var added = rpc.add(Site.spec("posts"));

    assertThat(added.at("/warnings/0").asText()).contains("amqp-relay.posts", "delivery-limit");
    assertThat(rpc.status("posts").get("warnings")).isEqualTo(added.get("warnings"));
    var posts = listen(Site.spec("posts"));
    posts.send(3);
    posts.awaitOnceInOrder();

    amqp.onChannel(channel -> channel.queueDelete(posts.queue));
    await().until(() -> !posts.status().has("warnings"));
  }

  @Test
  void aStreamIsReadFromItsOffsetAndDrainedBeforeItIsDeleted() {
    createVirtualHost("stream");
    var relay = startRelay();
    var posts = listen(Site.spec("posts"));
    posts.send(5);
    posts.awaitOnceInOrder();
    relay.kill();
    posts.send(5);
    relay = startRelay();
    posts.awaitOnceInOrder();

    await().until(() -> site.couch().exists(site.configDb() + "/declared"));
    relay.kill();
    posts.send(5);
    site.editConfig(config -> config.set("listen", json("[]")));
    startRelay();
    await().until(() -> !amqp.queueExists(posts.queue));
    assertThat(posts.stored()).hasSize(15).doesNotHaveDuplicates();
  }

  private void createVirtualHost(String queueType) {
    site.servers().rabbitmqctl("add_vhost", vhost, "--default-queue-type", queueType);
    site.servers().rabbitmqctl("set_permissions", "-p", vhost, "guest", ".*", ".*", ".*");
  }

  private Program startRelay() {
    var relay = site.launchRelay(site.cli().withEnv("AMQP_URL", url));
    rpc.awaitRelays(1);
    return relay;
  }

  private Posts listen(JsonNode spec) {
    return Posts.listen(rpc, site.couch(), site.messageDb(), spec);
  }

  /** Takes the queue's message and closes the channel without an ack, as a killed relay does. */
  private void redeliver(String queue, int times) {
    for (int n = 0; n < times; n++) {
      await("delivery " + n + " from " + queue)
          .pollInterval(Duration.ofMillis(10))
          .until(() -> amqp.onChannel(channel -> channel.basicGet(queue, false)) != null);
    }
  }
}
