package io.amqprelay.e2e.protocols;

import static io.amqprelay.e2e.protocols.SimplePubsubClient.pub;
import static io.amqprelay.e2e.protocols.SimplePubsubClient.sub;
import static io.amqprelay.harness.JsonNodes.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Ports;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SimplePubsubIT {
  @RegisterExtension static final Fixture site = new Fixture();
  private static final String NAME = "simple-pubsub";
  private static final SiteGateways gateways = new SiteGateways(site);
  private static final int PORT = Ports.free();

  @AutoClose private final SimplePubsubClient client = new SimplePubsubClient(PORT);
  @AutoClose private final SimplePubsubClient other = new SimplePubsubClient(PORT);

  @BeforeAll
  static void start() {
    gateways.configure(json("{'simple-pubsub': {listen: '127.0.0.1:%d'}}", PORT));
    site.startRelay(gateways.cli());
    gateways.awaitRunning(NAME);
  }

  @Test
  void joinedLinesTakeEffectInOrderAndTheSenderHearsItself() {
    client.write(
        """
        {"sub": "café"}\r
        {"pub": {"msg": {"price": 1.10, "text": "grüß 😀"}, "chan": "café"}}
        \r
        {"pub": {"chan": "café", "msg": "42"}}\r
        """);

    assertThat(client.readLine())
        .isEqualTo(
            "{\"pub\":{\"msg\":{\"price\": 1.10, \"text\": \"grüß 😀\"},\"chan\":\"café\"}}\r\n");
    assertThat(client.readLine()).isEqualTo("{\"pub\":{\"msg\":\"42\",\"chan\":\"café\"}}\r\n");
    assertThat(JsonNodes.texts(site.awaitFeed("café", 2), "/format"))
        .containsExactly("json", "text");
  }

  @Test
  void aLineMayBeSplitAtAnyByte() {
    client.subscribe("split");
    String text = pub("split", "\"é😀\"");
    byte[] line = text.getBytes(UTF_8);
    for (int split = 1; split < line.length; split++) {
      // The echo of the whole line before it shows that the relay has read the first part.
      client.write(SimplePubsubClient.join(line, Arrays.copyOf(line, split)));
      assertThat(client.readLine()).isEqualTo(text);
      client.write(Arrays.copyOfRange(line, split, line.length));
      assertThat(client.readLine()).isEqualTo(text);
    }
  }

  @Test
  void starsAndHashesMatchOnlyThemselves() {
    client.subscribe("#").subscribe("news.*").subscribe("news.today");
    for (String channel : List.of("other", "news.sport", "#", "news.#", "news.*", "news.today")) {
      client.write(pub(channel, 1));
    }

    assertThat(client.readLine()).isEqualTo(pub("#", 1));
    assertThat(client.readLine()).isEqualTo(pub("news.*", 1));
    assertThat(client.readLine()).isEqualTo(pub("news.today", 1));
    client.assertNothingMore();
  }

  @Test
  void unsubscribingEndsOneClientsSubscriptionHoweverOftenItWasMade() {
    client.subscribe("room").subscribe("room");
    other.subscribe("room");
    client.write(pub("room", 1));
    assertThat(client.readLine()).isEqualTo(pub("room", 1));

    client.write("{\"unsub\": \"room\"}\r\n{\"unsub\": \"never\"}\r\n" + pub("room", 2));

    assertThat(other.readLine() + other.readLine()).isEqualTo(pub("room", 1) + pub("room", 2));
    client.assertNothingMore();
  }

  @Test
  void oneDeliveryFromTheBrokerServesAllSubscribers() {
    client.subscribe("shared");
    other.subscribe("shared");
    long delivered = gateways.count(NAME, "delivered");
    long sent = gateways.count(NAME, "sent");

    site.amqp().publish(site.eventExchange(), "shared", "[]");

    assertThat(List.of(client.readLine(), other.readLine())).containsOnly(pub("shared", "[]"));
    await().until(() -> gateways.count(NAME, "sent") == sent + 2);
    await().until(() -> gateways.count(NAME, "delivered") == delivered + 1);
  }

  @Test
  void nobodyButTheServerReachesItsChannel() {
    client.subscribe("simplepubsub");
    site.amqp().publish(site.eventExchange(), "simplepubsub", "forged");
    other.write(pub("simplepubsub", "\"forged\""));

    assertThat(other.readLine())
        .isEqualTo(pub("simplepubsub", "\"only the server publishes to simplepubsub\""));
    other.assertNothingMore();
    client.assertNothingMore();
  }

  @Test
  void aClientThatClosesAtOnceLosesNothingAndKeepsItsOrder() {
    client.write(IntStream.range(0, 500).mapToObj(n -> pub("burst", n)).collect(joining()));
    client.close();

    assertThat(JsonNodes.texts(site.awaitFeed("burst", 500), "/body"))
        .isEqualTo(IntStream.range(0, 500).mapToObj(String::valueOf).toList());
  }

  @Test
  void badInputEndsThatConnectionAloneAndNamesTheCause() {
    client.subscribe("calm");
    refuse(
        pub("calm", 1) + "{\"pub\" 2}\r\n" + pub("calm", 3), "a line is not JSON, near character");
    refuse(sub("é".repeat(128)), "a topic must have 1 to 255 bytes");
    refuse("x".repeat((1 << 20) + 2), "a line is longer than 1 MiB");

    other.write(pub("calm", 4).strip());
    other.endOutput();
    gateways.awaitEnded(other, "it closed with a message unfinished");

    assertThat(client.readLine()).isEqualTo(pub("calm", 1));
    client.assertNothingMore();
  }

  @Test
  @Tag("slow")
  void aConnectionHasAThousandSubscriptions() {
    client.write(IntStream.range(0, 999).mapToObj(n -> sub("many." + n)).collect(joining()));
    client.assertNothingMore();

    client.write(sub("one more"));

    assertThat(client.readToEnd())
        .isEqualTo(pub("simplepubsub", "\"a connection may have 1000 subscriptions\""));
  }

  private static void refuse(String input, String cause) {
    try (var bad = new SimplePubsubClient(PORT)) {
      bad.write(input);
      assertThat(bad.readToEnd())
          .matches("\\{\"pub\":\\{\"msg\":\"" + cause + ".*simplepubsub\"}}\r\n");
      gateways.awaitEnded(bad, cause);
    }
  }
}
