package io.amqprelay.e2e.events;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.Ports;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A relay whose every address is written as other tools take it. All its names are loopback. */
class AddressesIT {
  @RegisterExtension final Fixture site = new Fixture();
  @TempDir Path folder;

  @Test
  void theServersLoginsComeFromFiles() throws IOException {
    var couch = URI.create(site.servers().couchUrl());
    var login = couch.getUserInfo().split(":", 2);
    var cli =
        site.cli()
            .withoutEnv("AMQP_URL")
            .withEnv("AMQP_URL_FILE", file("amqp", site.servers().amqpUrl()))
            .withEnv("COUCHDB_URL", couch.getHost() + ":" + couch.getPort())
            .withEnv("COUCHDB_USER_FILE", file("user", login[0]))
            .withEnv("COUCHDB_PASSWORD_FILE", file("password", login[1]));
    site.startRelay(cli);

    site.amqp().publish(site.listen("posts"), "secret", "hello");

    assertThat(site.awaitFeed("secret", 1)).hasSize(1);
  }

  private String file(String name, String line) throws IOException {
    return Files.writeString(folder.resolve(name), line + "\r\n").toString();
  }

  @Test
  void itStoresAndCallsBackAndSaysItsVersionFirst() throws IOException {
    var hosts = folder.resolve("hosts");
    Files.writeString(hosts, "127.0.0.1 localhost rabbit_1 couch_1 billing_api\n");
    var amqp = site.servers().amqpUrl().replaceFirst("@[^:]+(:\\d+).*", "@rabbit_1$1");
    var couch = site.servers().couchUrl().replaceFirst("@[^:]+", "@couch_1");
    var cli =
        site.cli()
            .withJvmFlags("-XX:TieredStopAtLevel=1", "-Djdk.net.hosts.file=" + hosts)
            .withEnv("AMQP_URL", amqp.replace("amqp:", "AMQP:") + "/%2F?heartbeat=30&frame_max=1")
            .withEnv("COUCHDB_URL", couch.replace("http://", "") + "/");
    site.editConfig(config -> config.putArray("callback-hosts").add("billing_api").add("no_such"));
    var http = new Http(Ports.free(), Http.KEY);
    var relay = http.launch(site, cli);
    http.awaitReady();
    var events = new EventClient(http);

    int port = Ports.free();
    try (var callback = new Callback(port, Map.of(), call -> 204)) {
      events.subscribe("paid", "billing", "HTTP://billing_api:" + port + "/my hook?a={b}", null);
      events.subscribe("paid", "unknown", "http://no_such:" + port, null);
      events.publish("paid", "x");
      assertThat(callback.awaitCalls(1).get(0).headers().allValues("Host"))
          .containsExactly("billing_api:" + port);
    }
    site.awaitFeed("paid", 1);
    await()
        .until(
            () -> relay.log().contains("unknown for paid: the callback's host name is not known"));
    assertThat(relay.log())
        .containsOnlyOnce("--amqp: these parameters of the URL are ignored: frame_max");

    var version = http.get("/status").json().get("version").asText();
    assertThat(version).matches("\\d+\\.\\d+.*");
    assertThat(relay.log().lines().findFirst().orElseThrow())
        .endsWith("amqp-relay " + version + " is starting");
    assertThat(cli.run("status").ok().out()).contains("(leader), version " + version);
  }
}
