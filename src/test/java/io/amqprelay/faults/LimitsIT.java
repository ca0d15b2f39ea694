package io.amqprelay.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Unchecked;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class LimitsIT extends BehindProxies {
  private static final int MIB = 1 << 20;

  @Test
  void aMessageOverTheLimitStaysQueuedUntilTheNamedKeyIsRaised() {
    site.editConfig(config -> config.put("max-message-bytes", 100_000));
    var relay = startRelay();
    var posts = listen("posts");
    var others = listen("others");
    posts.send(1, n -> padded(n, 100_000));
    posts.awaitAll();

    posts.send(1, n -> padded(n, 100_001));
    posts.send(1);
    awaitProblem("max-message-bytes");
    Logs.awaitMatch(relay, "max-message-bytes");
    assertThat(posts.status().get("state").asText()).isEqualTo("failed");
    posts.awaitQueued(2);
    others.send(5);
    others.awaitOnceInOrder();

    site.editConfig(config -> config.put("max-message-bytes", 100_001));
    posts.awaitOnceInOrder();
    awaitNoProblem();
  }

  @Test
  void twoRelaysDoNotPassAMessageOverTheLimitToAndFroUntilTheBrokerDropsIt() {
    site.editConfig(config -> config.put("max-message-bytes", 100_000));
    startRelay();
    startRelay();
    var posts = listenWithArguments("posts", "{'x-queue-type': 'quorum', 'x-delivery-limit': 5}");
    posts.awaitConsumers(2);

    posts.send(1, n -> padded(n, 100_001));
    await()
        .during(Duration.ofSeconds(5))
        .until(
            () -> site.amqp().depth(posts.queue) == 1 && site.amqp().consumers(posts.queue) == 0);

    site.amqp().onChannel(channel -> channel.queuePurge(posts.queue));
    await().until(() -> site.amqp().consumers(posts.queue) > 0);
  }

  @Test
  void aBodyThatUnpacksPast32MibIsStoredPacked() {
    startRelayWithHeap("256m");
    var posts = listen("posts");
    var atTheLimit = gzipped(32 * MIB);
    var justOver = gzipped(32 * MIB + 1);
    var overTheHeap = gzipped(300 * MIB);
    Stream.of(atTheLimit, justOver, overTheHeap).forEach(posts::sendAlso);
    posts.send(1);
    posts.awaitAll();

    var documents = posts.documents();
    assertThat(JsonNodes.texts(documents, "/unpacked")).containsExactly("true", "", "", "");
    assertThat(documents.get(0).at("/_attachments/body/length").asInt()).isEqualTo(32 * MIB);
    assertThat(base64Body(documents.get(1))).isEqualTo(justOver.body());
    assertThat(base64Body(documents.get(2))).isEqualTo(overTheHeap.body());
  }

  @Test
  void jsonNestedPast200LevelsIsStoredAsText() {
    startRelay();
    var posts = listen("posts");
    IntStream.of(200, 201, 100_000).forEach(n -> posts.sendAlso(Message.of("post", nested(n))));
    var documents = site.awaitFeed("post", 3);
    assertThat(JsonNodes.texts(documents, "/format")).containsExactly("json", "text", "text");
    assertThat(documents.get(0).get("body").toString()).isEqualTo(nested(200));
    assertThat(documents.get(2).get("body").asText()).isEqualTo(nested(100_000));
  }

  @Test
  void aCommandPastOneMibOr32LevelsGetsAnError() {
    startRelay();
    var list = "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"list\"}";
    var full = list + " ".repeat(MIB - list.length());
    assertThat(site.rpc().send(full).has("result")).isTrue();
    assertThat(site.rpc().send(full + " ").at("/error/message").asText()).contains("MiB");

    assertThat(site.rpc().send(addNested(32)).has("result")).isTrue();
    for (int levels : List.of(33, 100_000)) {
      assertThat(site.rpc().send(addNested(levels)).at("/error/message").asText()).contains("32");
    }
    assertThat(site.rpc().list()).hasSize(1);
  }

  /** The request, its params, the queue and its arguments are the first four levels. */
  private String addNested(int levels) {
    return """
        {"jsonrpc":"2.0","id":1,"method":"add","params":{"id":"%s","queue":{"arguments":{"a":%s}}}}
        """
        .formatted(site.name("nested"), nested(levels - 4));
  }

  private static String nested(int levels) {
    return "[".repeat(levels) + "]".repeat(levels);
  }

  private static Message padded(int n, int bytes) {
    var json = "{\"n\":" + n + "}";
    return Message.of("post", json + " ".repeat(bytes - json.length()));
  }

  private static byte[] base64Body(JsonNode document) {
    return Base64.getDecoder().decode(document.get("body").asText());
  }

  private static Message gzipped(int zeros) {
    var packed = new ByteArrayOutputStream();
    Unchecked.run(
        () -> {
          try (var gzip = new GZIPOutputStream(packed)) {
            var block = new byte[MIB];
            for (int left = zeros; left > 0; left -= MIB) {
              gzip.write(block, 0, Math.min(left, MIB));
            }
          }
        });
    var properties = Amqp.PERSISTENT.builder().contentEncoding("gzip").build();
    return new Message("post", properties, packed.toByteArray());
  }
}
