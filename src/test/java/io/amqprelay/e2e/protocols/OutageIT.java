package io.amqprelay.e2e.protocols;

import static io.amqprelay.e2e.protocols.SimplePubsubClient.pub;
import static io.amqprelay.harness.JsonNodes.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Ports;
import io.amqprelay.harness.ServerPair;
import io.amqprelay.harness.ServerPair.Server;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.proxy.Fault;
import io.amqprelay.harness.proxy.TcpProxy;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Clients stay connected and subscribed while the broker is away, and what they publish waits. */
@Tag("slow")
class OutageIT {
  @RegisterExtension final Fixture shared = new Fixture();

  @Test
  void throughALostConnection() {
    try (var broker = TcpProxy.to("127.0.0.1", shared.servers().amqpPort())) {
      clientsOutlast(shared, broker.port(), broker::refuse);
    }
  }

  @Test
  void throughARestartOfRabbitMq() {
    try (var servers = ServerPair.start();
        var site = new Site(servers)) {
      clientsOutlast(
          site,
          servers.amqpPort(),
          () -> {
            servers.kill(Server.RABBITMQ);
            return () -> servers.startAgain(Server.RABBITMQ);
          });
    }
  }

  private static void clientsOutlast(Site site, int brokerPort, Supplier<Fault> outage) {
    int pubsubPort = Ports.free();
    int ojnPort = Ports.free();
    var gateways = new SiteGateways(site);
    gateways.configure(
        json("{'simple-pubsub': {listen: %d}, miniojn: {listen: %d}}", pubsubPort, ojnPort));
    var relay =
        site.startRelay(gateways.cli().withEnv("AMQP_URL", site.servers().amqpUrl(brokerPort)));
    gateways.awaitRunning("simple-pubsub", "miniojn");
    try (var pubsub = new SimplePubsubClient(pubsubPort).subscribe("room");
        var ojn = MiniOjnClient.json(ojnPort).subscribe("hall");
        var late = new SimplePubsubClient(pubsubPort)) {
      int logged = relay.log().length();
      try (Fault away = outage.get()) {
        await().until(() -> relay.log().substring(logged).contains("WARN"));
        pubsub.write(pub("room", 1));
        late.write(SimplePubsubClient.sub("new") + pub("new", 2));
      }

      assertThat(pubsub.readLine()).isEqualTo(pub("room", 1));
      assertThat(late.readLine()).isEqualTo(pub("new", 2));
      ojn.assertNothingMore();
      pubsub.write(pub("hall", 3));
      assertThat(ojn.value("hall").asInt()).isEqualTo(3);
      ojn.write(ojn.frame("room", json("4")));
      assertThat(pubsub.readLine()).isEqualTo(pub("room", 4));
      assertThat(site.awaitFeed("room", 2)).hasSize(2);
    }
  }
}
