package io.amqprelay.e2e.protocols;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Cli;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.SocketClient;

/** The gateways of a site with one relay, as its operator sees them. */
record SiteGateways(Site site) {
  /** The jar in the heap that the manual promises is enough. */
  Cli cli() {
    return site.cli().withJvmFlags("-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");
  }

  void configure(JsonNode gateways) {
    site.editConfig(config -> config.set("gateways", gateways));
  }

  JsonNode status(String name) {
    return site.rpc()
        .status()
        .path("gateways")
        .valueStream()
        .filter(gateway -> gateway.get("name").asText().equals(name))
        .findFirst()
        .orElse(JsonNodes.MAPPER.missingNode());
  }

  long count(String name, String counter) {
    return status(name).path("counts").path(counter).asLong();
  }

  void awaitRunning(String... names) {
    for (String name : names) {
      await().until(() -> status(name), status -> status.path("state").asText().equals("running"));
    }
  }

  void awaitError(String name, String part) {
    await().until(() -> status(name), status -> status.path("error").asText().contains(part));
  }

  /** Waits for the log line that ends this connection. */
  void awaitEnded(SocketClient client, String cause) {
    String line = ":" + client.ownPort() + ": " + cause;
    await().untilAsserted(() -> assertThat(site.logs()).contains(line));
  }
}
