package io.amqprelay.e2e.protocols;

import static io.amqprelay.harness.JsonNodes.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Ports;
import io.amqprelay.harness.Program;
import io.amqprelay.harness.SocketClient;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class MiniOjnIT {
  @RegisterExtension static final Fixture site = new Fixture();
  private static final String NAME = "miniojn";
  private static final SiteGateways gateways = new SiteGateways(site);
  private static final int NAMES = Ports.free();
  private static Program relay;

  private final int port = Ports.free();

  @BeforeAll
  static void start() {
    relay = site.startRelay(gateways.cli());
  }

  /** Gives the gateway these options, and a port that shows when they are in force. */
  private void run(String options) {
    gateways.configure(
        json(
            "{'miniojn-names': {listen: '127.0.0.1:%d'}, miniojn: {listen: '127.0.0.1:%d' %s}}",
            NAMES, port, options));
    await().until(() -> relay.log().contains("listens on 127.0.0.1:" + port));
    gateways.awaitRunning("miniojn-names");
  }

  @Test
  void jsonFramesMayBeJoinedOrSplitAtAnyByte() {
    run("");
    try (var client = MiniOjnClient.json(port)) {
      String hello = "0024[\"chat\", \"\\\"hi there\\\"\"]";
      client.write("0025[\"chat\", \"\\\"SUBSCRIBE\\\"\"]" + hello);
      assertThat(client.read(28)).asString(UTF_8).isEqualTo(hello);
      assertThat(site.awaitFeed("chat", 1).get(0).get("body").asText()).isEqualTo("hi there");

      splitEverywhere(client.subscribe("é.*"), "0022[\"é.*\", \"[\\\"😀\\\"]\"]".getBytes(UTF_8));
    }
  }

  @Test
  void eachSubscriberGetsANumberBackAsItWroteItAndNanAsItWasSent() {
    run("");
    try (var python = MiniOjnClient.json(port);
        var quoting = MiniOjnClient.json(port).subscribe("5")) {
      python.write("0020[5, \"\\\"SUBSCRIBE\\\"\"]" + "0012[5, \"[NaN]\"]");

      assertThat(python.read(16)).asString(UTF_8).isEqualTo("0012[5, \"[NaN]\"]");
      assertThat(quoting.read(18)).asString(UTF_8).isEqualTo("0014[\"5\", \"[NaN]\"]");
      assertThat(site.awaitFeed("5", 1).get(0).get("body").textValue()).isEqualTo("[NaN]");
      python.assertNothingMore();
    }
  }

  @Test
  void bytesFramesCarryAnyDataAndNamesAreLiteral() {
    run(", encoding: 'bytes', length: 6");
    try (var client = MiniOjnClient.bytes(port, 6)) {
      client.write("000013001#SUBSCRIBE" + "000007003anyx" + "000005001#y");
      assertThat(client.read(11)).asString(UTF_8).isEqualTo("000005001#y");

      byte[] binary = {0, (byte) 0xff, '\r', '\n'};
      splitEverywhere(
          client.subscribe("é"), SocketClient.join("000009002é".getBytes(UTF_8), binary));
    }
  }

  @Test
  void anOversizedOrUnfinishedFrameEndsThatConnectionAlone() {
    run(", encoding: 'bytes', length: 8");
    try (var client = MiniOjnClient.bytes(port, 8).subscribe("calm");
        var oversized = MiniOjnClient.bytes(port, 8);
        var unfinished = MiniOjnClient.bytes(port, 8)) {
      oversized.write("08388609");
      gateways.awaitEnded(oversized, "a frame of 8388609 bytes is longer than 8388608");
      assertThat(oversized.readToEnd()).isEmpty();

      unfinished.write("00000008004calma" + "00000009004calmb");
      unfinished.endOutput();
      gateways.awaitEnded(unfinished, "it closed with a message unfinished");

      assertThat(client.data("calm")).asString(UTF_8).isEqualTo("a");
      client.assertNothingMore();
    }
  }

  /** The echo of the whole frame before it shows that the relay has read the first part. */
  private static void splitEverywhere(MiniOjnClient client, byte[] frame) {
    for (int split = 1; split < frame.length; split++) {
      client.write(SocketClient.join(frame, Arrays.copyOf(frame, split)));
      assertThat(client.read(frame.length)).isEqualTo(frame);
      client.write(Arrays.copyOfRange(frame, split, frame.length));
      assertThat(client.read(frame.length)).isEqualTo(frame);
    }
  }

  @Test
  void whatNoFrameCanCarryIsSkippedAndABadFrameEndsOneConnection() {
    run("");
    try (var client = MiniOjnClient.json(port).subscribe("odd");
        var bad = MiniOjnClient.json(port)) {
      long skipped = gateways.count(NAME, "skipped");
      bad.write("12x4");
      assertThat(bad.readToEnd()).isEmpty();
      gateways.awaitEnded(bad, "a frame does not begin with 4 digits");

      for (String body : List.of("x".repeat(9_999), "SUBSCRIBE", "fine")) {
        site.amqp().publish(site.eventExchange(), "odd", body);
      }

      assertThat(client.value("odd").asText()).isEqualTo("fine");
      assertThat(gateways.count(NAME, "skipped")).isEqualTo(skipped + 2);
      assertThat(site.awaitFeed("odd", 3)).hasSize(3);
    }
  }

  @Test
  void theNewestRegistrationAnswersTheAskerAloneAndSurvivesARestart() {
    run("");
    String name = "_design/é ?#";
    JsonNode newest = json("{name: '%s', ip: '192.0.2.2', port: 2, note: [1]}", name);
    try (var client = MiniOjnClient.json(NAMES);
        var other = MiniOjnClient.json(NAMES)) {
      other.write(other.frame("name", "SUBSCRIBE"));
      client.write(client.frame("name_set", json("{name: '%s', ip: '192.0.2.1', port: 1}", name)));
      client.write(client.frame("name_set", newest));
      assertThat(ask(client, name)).isEqualTo(newest);
      assertThat(ask(other, "nobody")).isEqualTo(json("{name: 'nobody', ip: null, port: null}"));

      other.write(other.frame("name_set", json("{name: '%s'}", name)));
      gateways.awaitEnded(other, "name_set must be an object with name, ip and port");
    }

    relay.kill();
    relay = site.startRelay(gateways.cli());
    gateways.awaitRunning("miniojn-names");

    try (var client = MiniOjnClient.json(NAMES)) {
      assertThat(ask(client, name)).isEqualTo(newest);
    }
  }

  @Test
  void theGatewayRegistersItselfOnceTheNameServerIsThere() {
    String options = ", name: 'robots', 'name-server': '127.0.0.1:" + NAMES + "'";
    gateways.configure(json("{}"));
    await().until(() -> gateways.status("miniojn-names").isMissingNode());
    gateways.configure(json("{miniojn: {listen: '127.0.0.1:%d' %s}}", port, options));
    gateways.awaitError(NAME, "cannot register with the name server 127.0.0.1:" + NAMES);
    try (var client = MiniOjnClient.json(port)) {
      client.assertNothingMore();
    }

    run(options);
    gateways.awaitRunning(NAME);

    try (var client = MiniOjnClient.json(NAMES)) {
      assertThat(ask(client, "robots"))
          .isEqualTo(json("{name: 'robots', ip: '127.0.0.1', port: %d}", port));
    }
  }

  @Test
  void aBadOptionOrATakenPortIsReported() {
    run("");
    gateways.configure(json("{miniojn: {listen: '127.0.0.1:%d', encoding: 'XML'}}", port));
    gateways.awaitError(NAME, "gateways.miniojn.encoding: must be JSON or bytes");

    int taken = site.servers().couchPort();
    gateways.configure(json("{miniojn: {listen: '127.0.0.1:%d'}}", taken));
    gateways.awaitError(NAME, "cannot listen on 127.0.0.1:" + taken);
  }

  private static JsonNode ask(MiniOjnClient client, String name) {
    client.write(client.frame("name_get", name));
    return client.value("name");
  }
}
