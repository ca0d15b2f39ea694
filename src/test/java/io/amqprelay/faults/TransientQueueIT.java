package io.amqprelay.faults;

import static io.amqprelay.harness.JsonNodes.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.ServerPair;
import io.amqprelay.harness.Site;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A broker that refuses queues which are neither durable nor exclusive, as RabbitMQ 4.3 does. */
@Tag("slow")
class TransientQueueIT {
  @AutoClose
  static final ServerPair servers =
      ServerPair.start("deprecated_features.permit.transient_nonexcl_queues = false", "");

  @RegisterExtension final Fixture site = new Fixture(servers);

  private String sharedConnections() {
    return servers
        .rabbitmqctl("list_connections", "name", "client_properties")
        .lines()
        .filter(line -> line.matches(".*amqp-relay (listeners|declarations).*"))
        .sorted()
        .reduce(String::concat)
        .orElseThrow();
  }

  @Test
  void failsOneListenerAndClosesNoSharedConnection() {
    site.startRelay();
    var posts = Posts.listen(site, Site.spec(site.name("posts")));
    var connections = sharedConnections();
    var id = site.name("transient");
    var spec = Site.spec(id).set("queue", json("{durable: false}"));

    assertThat(site.rpc().error("add", spec).get("message").asText())
        .contains("neither durable nor exclusive");
    site.editConfig(config -> config.withArrayProperty("listen").add(spec));
    await().until(() -> site.rpc().status(id).path("state").asText().equals("failed"));

    assertThat(site.rpc().status(id).get("error").asText()).contains("neither durable");
    posts.send(100);
    posts.awaitOnceInOrder();
    assertThat(sharedConnections()).isEqualTo(connections).contains("declarations");
    site.rpc().add(Site.spec(id).set("queue", json("{durable: false, exclusive: true}")));
  }
}
