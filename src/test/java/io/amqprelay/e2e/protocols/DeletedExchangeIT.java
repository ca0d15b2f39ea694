package io.amqprelay.e2e.protocols;

import static io.amqprelay.harness.JsonNodes.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Ports;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class DeletedExchangeIT {
  @RegisterExtension final Fixture site = new Fixture();

  @Test
  void aConnectedSubscriberIsBoundAgain() {
    var gateways = new SiteGateways(site);
    int port = Ports.free();
    gateways.configure(json("{'simple-pubsub': {listen: '127.0.0.1:%d'}}", port));
    site.startRelay(gateways.cli());
    gateways.awaitRunning("simple-pubsub");
    try (var client = new SimplePubsubClient(port).subscribe("news")) {
      site.amqp().recreateTopicExchange(site.eventExchange());

      await()
          .until(
              () -> {
                site.amqp().publish(site.eventExchange(), "news", "after");
                return gateways.count("simple-pubsub", "delivered") > 0;
              });
      assertThat(client.message().asText()).isEqualTo("after");
    }
  }
}
