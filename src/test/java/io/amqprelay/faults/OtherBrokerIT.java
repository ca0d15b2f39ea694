package io.amqprelay.faults;

import static io.amqprelay.harness.JsonNodes.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Cli;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Result;
import io.amqprelay.harness.Rpc;
import io.amqprelay.harness.ServerPair;
import io.amqprelay.harness.proxy.TcpProxy;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A config database belongs to one virtual host of one broker. */
class OtherBrokerIT {
  @RegisterExtension final Fixture site = new Fixture();

  @Test
  void anotherVirtualHostChangesNothingUntilTheInstallationIsMovedThere() {
    var vhost = site.name("staging");
    site.servers().rabbitmqctl("add_vhost", vhost);
    site.servers().rabbitmqctl("set_permissions", "-p", vhost, "guest", ".*", ".*", ".*");
    var url = site.servers().amqpUrl() + "/" + vhost;
    var staging = site.cli().withEnv("AMQP_URL", url);
    site.editConfig(config -> config.putArray("callback-hosts").add("localhost"));
    var production = site.startRelay();
    var id = site.listen("posts");
    await()
        .until(
            () ->
                site.couch()
                    .get(site.configDb() + "/_all_docs?include_docs=true&key=%22declared%22")
                    .toString()
                    .contains(id));
    var before = site.config();

    assertRefused(staging.run("run"), vhost);
    assertRefused(staging.runWithInput(bytes("[]"), "apply", "-", "--prune"), vhost);
    assertRefused(
        staging.runWithInput(bytes("listen: []"), "apply", "-", "--prune", "--yes"), vhost);
    assertRefused(staging.run("config", "set", "feed-view", "lazy"), vhost);
    assertThat(staging.run("config", "move").err()).contains("will stop", "--yes");
    assertThat(site.config()).isEqualTo(before);

    try (var there = new Amqp(url)) {
      assertThat(there.exchangeExists(site.eventExchange())).isFalse();
      assertThat(there.queueExists("amqp-relay." + id)).isFalse();

      staging.run("config", "move", "--yes").ok();
      assertRefused(production.awaitExit(Duration.ofSeconds(30)), vhost);
      site.launchRelay(staging);
      new Rpc(there, site.commandExchange()).awaitRelays(1);
      there.publish(id, "feed", "hello");
      site.awaitStored(1);
    }
    assertThat(site.amqp().queueExists("amqp-relay." + id)).isTrue();

    // As after an upgrade from a release that recorded no broker.
    site.close();
    var record = site.configDb() + "/broker";
    site.couch().delete(record + "?rev=" + site.couch().get(record).get("_rev").asText());
    try (var there = new Amqp(url)) {
      there.onChannel(channel -> channel.queueDelete("amqp-relay." + id));
    }
    assertRefused(staging.run("run"), "none of its listeners' queues");
  }

  @Test
  @Tag("slow")
  void aNewHostNameOrAWipedBrokerLocksNoRelayOut() {
    var relay = site.startRelay();
    var id = site.listen("posts");
    relay.kill();
    try (var proxy = TcpProxy.to("127.0.0.1", site.servers().amqpPort())) {
      relay = site.startRelay(through(proxy));
      relay.kill();
      var marker = marker();
      site.amqp().onChannel(channel -> channel.exchangeDelete(marker));
      site.amqp().onChannel(channel -> channel.queueDelete("amqp-relay." + id));

      site.startRelay(through(proxy));

      site.amqp().publish(id, "feed", "hello");
      site.awaitStored(1);
      assertThat(site.amqp().exchangeExists(marker())).isTrue();
    }
  }

  @Test
  @Tag("slow")
  void aSecondBrokerIsToldApartEvenUnderTheSameAddress() {
    var production = site.startRelay();
    var id = site.listen("posts");
    assertThat(site.servers().rabbitmqctl("export_definitions", "-"))
        .contains(id)
        .doesNotContain(marker());
    try (var second = ServerPair.start();
        var there = second.newAmqpClient()) {
      var staging = site.cli().withEnv("AMQP_URL", second.amqpUrl());
      assertRefused(staging.run("run"), "is another");
      assertRefused(staging.run("config", "set", "feed-view", "lazy"), "is another");

      // As where both networks call their broker by one name.
      shareAddress(second);
      assertRefused(staging.run("run"), "is another");
      production.terminate().ok();
      assertRefused(staging.run("run"), "is another");
      assertThat(there.queueExists("amqp-relay." + id)).isFalse();

      // With no relay to answer, the second broker passes for the first, wiped.
      shareAddress(second);
      var impostor = site.launchRelay(staging);
      new Rpc(there, site.commandExchange()).awaitRelays(1);
      site.launchRelay(site.cli());
      assertRefused(impostor.awaitExit(Duration.ofSeconds(30)), "is another");
      site.rpc().awaitRelays(1);

      // An edit of amqp-host is a move for the relays that take their broker from it.
      site.close();
      var noUrl = site.cli().withoutEnv("AMQP_URL");
      site.editConfig(config -> config.put("amqp-host", "127.0.0.1:" + site.servers().amqpPort()));
      site.startRelay(noUrl);
      noUrl.run("config", "set", "amqp-host", "127.0.0.1:" + second.amqpPort(), "--yes").ok();
      await().until(() -> there.consumers("amqp-relay." + id) == 1);
    }
  }

  private void shareAddress(ServerPair second) {
    site.couch()
        .edit(
            site.configDb(),
            "broker",
            record -> {
              record.remove("address-is-shared");
              record.set("addresses", json("['127.0.0.1:%d']", second.amqpPort()));
            });
  }

  private String marker() {
    return site.couch().get(site.configDb() + "/broker").get("marker").asText();
  }

  private Cli through(TcpProxy proxy) {
    return site.cli().withEnv("AMQP_URL", site.servers().amqpUrl(proxy.port()));
  }

  private static byte[] bytes(String text) {
    return text.getBytes(UTF_8);
  }

  private static void assertRefused(Result result, String reason) {
    assertThat(result.err()).contains(reason, "RELAY_CONFIG_DB", "config move");
    assertThat(result.exit()).isEqualTo(2);
  }
}
