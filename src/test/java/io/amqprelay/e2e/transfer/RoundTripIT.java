package io.amqprelay.e2e.transfer;

import static io.amqprelay.harness.JsonNodes.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.GetResponse;
import io.amqprelay.e2e.transfer.RandomMessage.Content;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.Unchecked;
import io.amqprelay.message.body.BinaryBodies;
import java.io.IOException;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/**
 * Messages of every format, spelling, packing and header type go through store, export, import and
 * republish.
 */
class RoundTripIT {
  private static final long SEED = Long.getLong("seed", 13);
  private static final int EACH = 200;
  private static final int IN_PROTOBUF = 20;
  private static final List<Content> SMALL =
      List.of(
          Content.JSON,
          Content.JSON_WITH_ORIGINAL,
          Content.TEXT,
          Content.BYTES,
          Content.JSON,
          Content.MESSAGE_PACK,
          Content.AMQP_10);

  @RegisterExtension final Fixture site = new Fixture();

  @Test
  void everyMessageComesBackByteForByte(@TempDir Path folder) throws IOException {
    var random = new Random(SEED);
    List<RandomMessage> sent =
        IntStream.range(0, 2 * EACH + IN_PROTOBUF)
            .mapToObj(
                n ->
                    RandomMessage.of(
                        random,
                        n >= 2 * EACH
                            ? Content.PROTOBUF
                            : n % 100 == 7 ? Content.LARGE : SMALL.get(n % SMALL.size())))
            .toList();
    var http = Http.start(site, site.cli());
    var auto = site.listen("auto");
    var raw = site.name("raw");
    site.rpc().add(Site.spec(raw).set("command", json("{body: 'raw'}")));
    site.amqp().publish(auto, EACH, n -> sent.get(n).message());
    site.awaitStored(EACH);
    site.amqp().publish(raw, EACH, n -> sent.get(EACH + n).message());
    site.awaitStored(2 * EACH);
    var protobuf = site.name("protobuf");
    Files.write(folder.resolve("shop.desc"), BinaryBodies.shopDescriptors());
    var spec =
        Site.spec(protobuf)
            .set(
                "command",
                json("{protobuf: {descriptors: 'shop.desc', type: '${properties.type}'}}"));
    site.cli()
        .run(
            "add",
            "--json",
            Files.writeString(folder.resolve("spec.json"), spec.toString()).toString())
        .ok();
    site.amqp().publish(protobuf, IN_PROTOBUF, n -> sent.get(2 * EACH + n).message());
    site.awaitStored(sent.size());
    var restored = site.name("restored");
    var queue = Queues.declare(site, "copies", Map.of());

    var file = site.cli().run("export").ok().out();
    site.cli().runWithInput(file.getBytes(UTF_8), "import", "-", "--db", restored).ok();
    var republished = site.cli().run("republish", "--db", restored, "--to-queue", queue).ok();

    List<JsonNode> lines = file.lines().map(JsonNodes::parse).toList();
    assertThat(JsonNodes.texts(lines, "/format")).contains("json", "text", "base64", "attachment");
    assertThat(file)
        .contains(
            "\"original\"",
            "\"unpacked\"",
            "\"msgpack\"",
            "\"protobuf\"",
            "\"format\":\"amqp-1.0\"",
            "\"py:",
            "\"sent\":{",
            "\"exact_bytes\"",
            "\"int8\"",
            "\"int16\"",
            "\"int32\"")
        .contains("\"int64\"", "\"float\"", "\"decimal:2\"", "\"bytes\"", "\"string\"");
    assertThat(site.cli().run("export", "--db", restored).ok().out().equals(file)).isTrue();
    List<GetResponse> copies = Queues.takeAll(site, queue);
    assertThat(copies).hasSameSizeAs(sent);
    for (int n = 0; n < sent.size(); n++) {
      assertIsCopy(copies.get(n), sent.get(n), lines.get(n));
      var request = http.request("/messages/" + lines.get(n).get("_id").asText() + "/body").build();
      assertThat(Unchecked.get(() -> Http.CLIENT.send(request, BodyHandlers.ofByteArray())).body())
          .isEqualTo(sent.get(n).message().body());
    }
    assertThat(republished.err())
        .isEqualTo("amqp-relay: republished " + sent.size() + " messages\n");
  }

  private static void assertIsCopy(GetResponse copy, RandomMessage sent, JsonNode stored) {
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
    assertThat(copy.getBody()).as(which).isEqualTo(sent.message().body());
  }
}
