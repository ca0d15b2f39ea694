package io.amqprelay.e2e;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.JsonNodes.texts;
import static io.amqprelay.harness.Site.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.harness.Checkout;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Rpc;
import io.amqprelay.harness.ServerPair;
import io.amqprelay.harness.ServerPair.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** On servers of its own, since it uses the default names and kills the servers. */
class BootIT {
  @AutoClose private static final ServerPair servers = ServerPair.start();

  @RegisterExtension final Fixture site = new Fixture(servers);

  @Test
  void theJarAloneBootsFromNothingWithTheDefaults(@TempDir Path elsewhere) throws IOException {
    var jar = Files.copy(Checkout.jar(), elsewhere.resolve("the relay.jar"));
    var rpc = new Rpc(site.amqp(), "amqp-relay-command");

    site.launchRelay(site.cli().withoutEnv("RELAY_CONFIG_DB").withProgram(jar));
    rpc.awaitRelays(1);

    Cases.assertHasFields(
        site.couch().get("amqp-relay/config"),
        json(
            """
        {'amqp-host': 'localhost', 'amqp-port': 5672, 'command-exchange': 'amqp-relay-command',
         'message-db': 'amqp-messages', listen: []}
        """));
    assertThat(site.couch().feed("amqp-messages", "user.alice", 10)).isEmpty();
    // The broker refuses a declaration that differs from the first.
    site.amqp().onChannel(channel -> channel.exchangeDeclare(rpc.exchange(), "fanout", true));
    rpc.add(spec("posts"));
    site.amqp().publish("posts", "user.alice", "hello");
    await()
        .untilAsserted(
            () ->
                assertThat(texts(site.couch().feed("amqp-messages", "user.alice", 10), "/body"))
                    .containsExactly("hello"));
    assertThat(site.logs()).doesNotContain("WARN", "ERROR");
  }

  @Test
  @Tag("slow")
  void waitsForServersThatAreNotUpYet() {
    var id = site.name("posts");
    site.editConfig(config -> config.putArray("listen").add(spec(id)));
    servers.kill(Server.RABBITMQ);
    servers.kill(Server.COUCHDB);

    var relay = site.launchRelay(site.cli());
    try {
      await().untilAsserted(() -> assertThat(relay.log()).contains(":" + servers.couchPort()));
      servers.startAgain(Server.COUCHDB);
      await().untilAsserted(() -> assertThat(relay.log()).contains(":" + servers.amqpPort()));
    } finally {
      servers.startAgain(Server.COUCHDB);
      servers.startAgain(Server.RABBITMQ);
    }

    await().ignoreExceptions().until(() -> site.amqp().consumers("amqp-relay." + id) == 1);
    Numbered.publish(site, id, "feed", 0, 3);
    Numbered.assertFeed(site, "feed", 3);
    assertThat(relay.log()).doesNotContain("\tat ", "secret", "guest:guest");
  }

  @Test
  void findsTheBrokerInTheConfigAndUsesAnExistingCommandExchangeAsItIs() {
    site.editConfig(
        config -> config.put("amqp-host", "127.0.0.1").put("amqp-port", servers.amqpPort()));
    site.amqp()
        .onChannel(channel -> channel.exchangeDeclare(site.commandExchange(), "topic", false));
    var cli = site.cli().withoutEnv("AMQP_URL");

    site.startRelay(cli);

    assertThat(cli.run("list", "--json-output").json()).isEqualTo(json("{listeners: []}"));
  }

  @Test
  void aListenerThatFailsIsRetriedAndHoldsUpNoOther() {
    var late = site.name("late");
    var good = site.name("good");
    site.editConfig(
        config ->
            config
                .putArray("listen")
                .add(spec(late).<ObjectNode>without("exchange"))
                .add(json("{id: 'misspelt', qeueu: 'q'}"))
                .add(spec(good)));

    site.startRelay();

    await().until(() -> site.rpc().status(good).path("state").asText().equals("running"));
    Numbered.publish(site, good, good, 0, 3);
    Numbered.assertFeed(site, good, 3);
    assertThat(site.rpc().status(late).path("state").asText()).isEqualTo("failed");
    assertThat(site.rpc().status(late).path("error").asText()).contains(late);
    assertThat(site.rpc().status().toString()).contains("qeueu");
    site.amqp().onChannel(channel -> channel.exchangeDeclare(late, "topic", true));
    await().until(() -> site.rpc().status(late).path("state").asText().equals("running"));
    Numbered.publish(site, late, late, 0, 3);
    Numbered.assertFeed(site, late, 3);
  }
}
