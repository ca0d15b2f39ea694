package io.amqprelay.e2e.events;

import static io.amqprelay.harness.JsonNodes.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Checkout;
import io.amqprelay.harness.Cli;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Program;
import io.amqprelay.harness.proxy.TcpProxy;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Gateways from outside jars, and their lives as the config document changes. */
class PluginsIT {
  @RegisterExtension final Fixture site = new Fixture();
  @TempDir Path folder;

  @Test
  void theManualsExampleIsBuiltLoadedAndKeepsItsSubscriberAndSettingsThroughARestart()
      throws IOException {
    var manual = Files.readString(Checkout.root().resolve("docs/plugins.md"));
    Files.writeString(folder.resolve("Journal.java"), block(manual, "java"));
    var env = Map.of("RELAY_JAR", Checkout.jar().toString());
    try (var build =
        new Program(List.of("sh", "-ec", block(manual, "sh")), env, folder, new byte[0])) {
      build.awaitExit(Duration.ofMinutes(2)).ok();
    }
    var file = folder.resolve("orders.log");
    var gateways = JsonNodes.parse(block(manual, "json")).get("gateways");
    gateways.withObject("/journal").put("file", file.toString());
    configure(gateways);

    var relay = startRelay(folder.resolve("plugins"));
    site.awaitFeed("journal.started", 1);
    publish("ping", "hello");
    assertThat(JsonNodes.texts(site.awaitFeed("pong", 1), "/body")).containsExactly("hello");
    publish("orders", "one,");
    await().until(() -> status("journal").at("/counts/delivered").asInt() == 2);
    assertThat(relay.terminate().exit()).isIn(0, 143);

    publish("orders", "two");
    startRelay(folder.resolve("plugins"));
    await().untilAsserted(() -> assertThat(file).hasContent("one,two"));
    assertThat(JsonNodes.texts(site.awaitFeed("journal.started", 2), "/body"))
        .containsExactly("start 1", "start 2");
  }

  private static String block(String manual, String language) {
    return manual.split("```" + language + "\n", -1)[1].split("```", -1)[0];
  }

  @Test
  void gatewaysFollowTheDocumentAndThoseThatFailStopNothingElse() throws IOException {
    Files.writeString(folder.resolve("torn.jar"), "not a jar");
    startWithSamples(site.cli());
    assertThat(site.rpc().status().get("listeners")).isEmpty();
    assertThat(status("torn.jar").get("error").asText()).contains("is not a jar");
    assertThat(status("samples.jar").get("error").asText()).contains("no.such.Gateway");

    configure(
        json(
            "{first: {out: 'a'}, second: {fault: 'throws at start'}, third: {fault: 'throws at receive'}, fourth: {fault: 'hangs at start'}, leader: {fault: 'throws at work', in: 'none'}, frist: {}}"));
    awaitState("first", "running");
    awaitState("third", "running");
    assertThat(awaitState("second", "failed").get("error").asText()).contains("its/Library");
    assertThat(awaitState("frist", "failed").get("error").asText())
        .contains("no such gateway", "first");
    assertThat(awaitState("leader", "failed").get("error").asText()).contains("its thread");
    publish("in", "1");
    site.awaitFeed("a", 1);
    assertThat(awaitState("third", "waiting").at("/counts/dropped").asInt()).isEqualTo(1);
    assertThat(status("first").get("clients").asInt()).isEqualTo(1);
    assertThat(site.cli().run("status").out())
        .containsPattern("first +running +1 .*delivered 1")
        .contains("its/Library");

    configure(json("{first: {out: 'b'}, second: {out: 'c'}}"));
    await().until(() -> site.logs().split("gateway first started", -1).length == 3);
    awaitState("second", "running");
    publish("in", "2");
    site.awaitFeed("b", 1);
    site.awaitFeed("c", 1);
    assertThat(site.awaitFeed("a", 1)).hasSize(1);

    int port;
    try (var taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = taken.getLocalPort();
      configure(json("{second: {port: %d}}", port));
      assertThat(awaitState("second", "failed").get("error").asText()).contains("in use");
    }
    awaitState("second", "running");

    configure(json("{}"));
    await()
        .until(
            () ->
                Stream.of("first", "second", "third")
                    .allMatch(name -> status(name).isMissingNode()));
    new ServerSocket(port, 1, InetAddress.getLoopbackAddress()).close();
  }

  @Test
  @Tag("slow")
  void oneThatHangsIsReportedAndHoldsUpNeitherOthersNorTheStop() throws IOException {
    configure(
        json(
            "{first: {fault: 'hangs at close'}, second: {fault: 'hangs at start'}, third: {fault: 'hangs at receive'}}"));
    var relay = startWithSamples(site.cli());
    awaitState("first", "running");
    awaitState("third", "running");
    publish("in", "1");
    site.awaitFeed("out", 1);
    assertThat(awaitState("second", "failed").get("error").asText()).contains("took over 10 s");
    await().until(() -> relay.log().contains("gateway third: it held up its thread"));
    awaitState("third", "running");
    assertThat(relay.terminate().exit()).isIn(0, 143);
  }

  @Test
  @Tag("slow")
  void subscribersOutlastALostConnectionAndALeadOnlyGatewayMovesWithTheLead() throws IOException {
    configure(json("{leader: {}}"));
    try (var broker = TcpProxy.to("127.0.0.1", site.servers().amqpPort())) {
      var leader =
          startWithSamples(site.cli().withEnv("AMQP_URL", site.servers().amqpUrl(broker.port())));
      awaitState("leader", "running");
      configure(json("{leader: {}, first: {in: 'x', out: 'y'}}"));
      awaitState("first", "running");
      try (var away = broker.refuse()) {
        await().until(() -> leader.log().contains("gateway subscribers: RabbitMQ"));
      }
      await().until(() -> leader.log().contains("gateway subscribers: recovered"));
      publish("x", "1");
      site.awaitFeed("y", 1);
      assertThat(leader.log()).containsOnlyOnce("gateway first started");

      awaitState("leader", "running");
      startRelay(folder);
      await()
          .untilAsserted(
              () ->
                  assertThat(site.rpc().statuses(2, Duration.ofSeconds(10)))
                      .extracting(
                          status -> EventClient.gateway(status, "leader").path("state").asText())
                      .containsExactlyInAnyOrder("running", "standby"));
      leader.kill();
      awaitState("leader", "running");
      publish("in", "2");
      assertThat(site.awaitFeed("out", 1)).hasSize(1);
    }
  }

  @Test
  @Tag("slow")
  void unsubscribeAllEndsOneTopicAndAnOversizedMessageFailsAlone() throws IOException {
    configure(json("{corners: {}}"));
    startWithSamples(site.cli());

    assertThat(site.awaitFeed("seen", 1).get(0).get("body").asText().split("; ", -1))
        .containsExactly(
            "a got stays",
            "2 ended",
            "[stays] left",
            "an event may have at most 16 MiB",
            "an event may have at most 16 MiB");
  }

  @Test
  void aMissingFolderIsWrongUsage() {
    var result = site.cli().run("run", "--plugins", folder.resolve("absent").toString());
    assertThat(result.exit()).isEqualTo(2);
    assertThat(result.err()).contains("--plugins", "absent");
  }

  private Program startWithSamples(Cli cli) throws IOException {
    SampleGateways.writeJar(folder.resolve("samples.jar"));
    return site.startRelay(cli, "--plugins", folder.toString());
  }

  private Program startRelay(Path plugins) {
    return site.startRelay(site.cli(), "--plugins", plugins.toString());
  }

  private void configure(JsonNode gateways) {
    site.editConfig(config -> config.set("gateways", gateways));
  }

  private void publish(String topic, String body) {
    site.amqp().publish(site.eventExchange(), topic, body);
  }

  private JsonNode status(String name) {
    var answers = site.rpc().statuses(1, Duration.ofSeconds(2));
    return answers.isEmpty()
        ? JsonNodes.MAPPER.nullNode()
        : EventClient.gateway(answers.get(0), name);
  }

  private JsonNode awaitState(String name, String state) {
    return await(name + " " + state)
        .until(() -> status(name), now -> now.path("state").asText().equals(state));
  }
}
