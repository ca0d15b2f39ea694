package io.amqprelay.faults;

import static io.amqprelay.harness.JsonNodes.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Site;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The config key {@code queue-type}. */
class QueueTypeSettingIT {
  @RegisterExtension final Fixture site = new Fixture();

  @Test
  void newQueuesGetTheTypeAndExistingOnesKeepTheirs() {
    var relay = site.startRelay();
    var oldOwn = listen("old-own", "{}");
    var oldNamed = listen("old-named", "{queue: '%s', durable: true}");
    site.editConfig(config -> config.put("queue-type", "quorum"));
    var own = listen("own", "{}");
    var named = listen("named", "{queue: '%s', durable: true}");
    var chosen = listen("chosen", "{arguments: {'x-queue-type': 'classic'}}");
    var brokerNamed = listen("broker-named", "{queue: ''}");
    var autoDelete = listen("auto-delete", "{'auto-delete': true}");
    var exclusive = listen("exclusive", "{exclusive: true}");

    var queues = site.servers().rabbitmqctl("list_queues", "name", "type", "arguments");
    assertThat(row(queues, own)).contains("\tquorum\t", "x-delivery-limit");
    assertThat(row(queues, named)).contains("\tquorum\t").doesNotContain("x-delivery-limit");
    for (var posts : new Posts[] {oldOwn, oldNamed, chosen, brokerNamed, autoDelete, exclusive}) {
      assertThat(row(queues, posts)).contains("\tclassic\t");
    }

    for (String type : new String[] {"quorum", "classic", null}) {
      relay.kill();
      site.editConfig(config -> config.put("queue-type", type));
      relay = site.startRelay();
      for (var posts : new Posts[] {oldOwn, oldNamed, own, named, chosen}) {
        posts.send(1);
        posts.awaitOnce();
        assertThat(relay.log()).doesNotContain(posts.id + ": RabbitMQ", "delivery limit");
      }
    }
    site.amqp().onChannel(channel -> channel.queueDelete(own.queue));
    await().until(() -> site.amqp().queueExists(own.queue));
    assertThat(row(site.servers().rabbitmqctl("list_queues", "name", "type", "arguments"), own))
        .contains("\tclassic\t");
  }

  private Posts listen(String word, String queue) {
    JsonNode spec = json("%s", queue.replace("%s", site.name(word)));
    return Posts.listen(site, Site.spec(site.name(word)).set("queue", spec));
  }

  private static String row(String queues, Posts posts) {
    return queues.lines().filter(it -> it.startsWith(posts.queue + "\t")).findFirst().orElseThrow();
  }
}
