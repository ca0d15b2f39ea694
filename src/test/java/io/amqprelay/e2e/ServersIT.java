package io.amqprelay.e2e;

import static io.amqprelay.harness.JsonNodes.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.amqprelay.harness.ServerPair;
import io.amqprelay.harness.ServerPair.Server;
import io.amqprelay.harness.Site;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The fault tests prove nothing unless a kill is real and the data outlives it. */
@Tag("slow")
class ServersIT {
  @Test
  void killedServersComeBackWithTheirDataPortsAndSettings() {
    try (var servers = ServerPair.start("channel_max = 77", "[vendor]\nname = tested");
        var site = new Site(servers)) {
      site.amqp().onChannel(channel -> channel.queueDeclare("kept", true, false, false, null));
      site.amqp().publish("", "kept", "a message");
      site.couch().put(site.configDb() + "/kept", json("{}"));

      servers.kill(Server.RABBITMQ);
      servers.kill(Server.COUCHDB);
      assertThatThrownBy(() -> site.amqp().depth("kept")).isInstanceOf(RuntimeException.class);
      assertThatThrownBy(site::config).isInstanceOf(RuntimeException.class);
      servers.startAgain(Server.RABBITMQ);
      servers.startAgain(Server.COUCHDB);

      assertThat(site.amqp().depth("kept")).isOne();
      assertThat(servers.rabbitmqctl("list_queues")).contains("kept");
      assertThat(site.amqp().connection().getChannelMax()).isEqualTo(77);
      assertThat(site.couch().count(site.configDb())).isEqualTo(2);
      assertThat(site.couch().get("").at("/vendor/name").asText()).isEqualTo("tested");
    }
  }
}
