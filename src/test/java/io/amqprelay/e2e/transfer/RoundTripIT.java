package io.amqprelay.e2e.transfer;

import static io.amqprelay.harness.JsonNodes.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.GetResponse;
import io.amqprelay.e2e.transfer.RandomMessage.Content;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Site;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Messages of every format and header type go through store, export, import and republish. */
class RoundTripIT {
  private static final long SEED = Long.getLong("seed", 13);
  private static final int EACH = 200;
  private static final List<Content> SMALL =
      List.of(Content.JSON, Content.JSON_WITH_ORIGINAL, Content.TEXT, Content.BYTES);

  @RegisterExtension final Fixture site = new Fixture();

  @Test
  void everyMessageComesBack() {
    var random = new Random(SEED);
    List<RandomMessage> sent =
        IntStream.range(0, 2 * EACH)
            .mapToObj(n -> RandomMessage.of(random, n == 7 ? Content.LARGE : SMALL.get(n % 4)))
            .toList();
    site.startRelay();
    var auto = site.listen("auto");
    var raw = site.name("raw");
    site.rpc().add(Site.spec(raw).set("command", json("{body: 'raw'}")));
    site.amqp().publish(auto, EACH, n -> sent.get(n).message());
    site.awaitStored(EACH);
    site.amqp().publish(raw, EACH, n -> sent.get(EACH + n).message());
    site.awaitStored(2 * EACH);
    var restored = site.name("restored");
    var queue = Queues.declare(site, "copies", Map.of());

    var file = site.cli().run("export").ok().out();
    site.cli().runWithInput(file.getBytes(UTF_8), "import", "-", "--db", restored).ok();
    site.cli().run("republish", "--db", restored, "--to-queue", queue).ok();

    List<JsonNode> lines = file.lines().map(JsonNodes::parse).toList();
    assertThat(JsonNodes.texts(lines, "/format")).contains("json", "text", "base64", "attachment");
    assertThat(file)
        .contains(
            "\"original\"", "\"unpacked\"", "\"exact_bytes\"", "\"int8\"", "\"int16\"", "\"int32\"")
        .contains("\"int64\"", "\"float\"", "\"decimal:2\"", "\"bytes\"", "\"string\"");
    assertThat(site.couch().documents(restored))
        .isEqualTo(site.couch().documents(site.messageDb()));
    List<GetResponse> copies = Queues.takeAll(site, queue);
    assertThat(copies).hasSameSizeAs(sent);
    for (int n = 0; n < sent.size(); n++) {
      assertIsCopy(copies.get(n), sent.get(n), lines.get(n), n >= EACH);
    }
  }

  private static void assertIsCopy(
      GetResponse copy, RandomMessage sent, JsonNode stored, boolean raw) {
    String which = "seed " + SEED + ": " + stored.path("properties");
    Map<String, Object> headers = new HashMap<>(copy.getProps().getHeaders());
    assertThat(headers.remove("x-relay-republished-id")).hasToString(stored.get("_id").asText());
    assertThat(headers.remove("x-relay-republished-run")).isNotNull();
    BasicProperties properties = sent.message().properties();
    assertThat(RandomMessage.typed(headers))
        .as(which)
        .isEqualTo(RandomMessage.typed(properties.getHeaders()));
    assertThat(copy.getProps().builder().headers(null).build())
        .as(which)
        .isEqualTo(properties.builder().headers(null).build());
    assertThat(copy.getEnvelope().getRoutingKey()).isEqualTo(sent.message().routingKey());
    assertThat(sent.read(copy.getBody())).as(which).isEqualTo(sent.read(sent.message().body()));
    if (raw) {
      assertThat(copy.getBody()).as(which).isEqualTo(sent.message().body());
    }
  }
}
