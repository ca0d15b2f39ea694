package io.amqprelay.e2e.templates;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.JsonNodes.texts;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Site;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Each key of a listener's {@code command}. */
class CommandIT {
  @RegisterExtension static final Fixture site = new Fixture();

  @BeforeAll
  static void start() {
    site.editConfig(config -> config.putArray("allowed-dbs").add(site.name("timelines")));
    site.startRelay();
  }

  private static String listen(String word, JsonNode command) {
    site.rpc().add(Site.spec(site.name(word)).set("command", command));
    return site.name(word);
  }

  private static void awaitCounts(String id, int stored, int filtered, int rejected) {
    await()
        .untilAsserted(
            () ->
                assertThat(
                        Stream.of("stored", "filtered", "rejected")
                            .map(site.rpc().status(id)::get)
                            .map(JsonNode::intValue))
                    .containsExactly(stored, filtered, rejected));
  }

  private static List<JsonNode> rejected(String id) {
    return site.couch().documents(site.messageDb() + "-rejected").stream()
        .filter(document -> document.get("listener").asText().equals(id))
        .toList();
  }

  @Test
  void oneDocumentIsInManyFeedsAndHasTheTemplatesFields() {
    var id =
        listen(
            "fan",
            json(
                "{feed: ['fan.${body.from}', 'fan.${body.to}'], document: {type: 'post',"
                    + " to: '${body.to}', cc: '${body.cc}', lang: '${properties.headers.lang}'}}"));
    var properties = Amqp.PERSISTENT.builder().headers(Map.of("lang", "${body}")).build();
    var body = "{\"from\":\"ada\",\"to\":[\"alan\",\"ada\"]}".getBytes(UTF_8);

    site.amqp().publish(id, new Message("k", properties, body));
    site.amqp().publish(id, "fan.key", "not JSON");

    var stored = site.awaitFeed("fan.ada", 1);
    assertThat(stored).hasSize(1).isEqualTo(site.awaitFeed("fan.alan", 1));
    assertThat(stored.get(0).get("to")).isEqualTo(json("['alan', 'ada']"));
    assertThat(stored.get(0).get("lang").asText()).isEqualTo("${body}");
    assertThat(stored.get(0).has("cc")).isFalse();
    assertThat(texts(site.awaitFeed("fan.key", 1), "/type")).containsExactly("post");
  }

  @Test
  void filteredMessagesAreAckedAndCountedAndTheRestKeepTheirOrder() {
    var id = site.name("sieve");
    site.rpc().add(Site.spec(id).put("queue", id).set("command", json("{filter: 'keep=true'}")));

    site.amqp()
        .publish(
            id,
            6000,
            n ->
                Message.of(
                    "sieve", "{\"n\":%d,\"keep\":%b}".formatted(n, n < 900 && n % 300 == 0)));

    awaitCounts(id, 3, 5997, 0);
    assertThat(texts(site.awaitFeed("sieve", 3), "/body/n")).containsExactly("0", "300", "600");
    site.rpc().remove(id);
    await().until(() -> site.amqp().consumers(id) == 0);
    assertThat(site.amqp().depth(id)).isZero();
  }

  @Test
  void whatCannotBeJudgedIsRejectedAndARetryAppliesTheListenersPresentCommand() {
    var id = listen("judge", json("{filter: 'a'}"));
    site.amqp().publish(id, "judge", "plain words");
    awaitCounts(id, 0, 0, 1);
    assertThat(texts(rejected(id), "/reason"))
        .singleElement()
        .asString()
        .contains("filter", "JSON");

    assertThat(site.cli().run("rejected", "--retry").exit()).isEqualTo(1);
    assertThat(rejected(id)).hasSize(1);

    listen("judge", json("{feed: 'judged', document: {key: '${routing_key}'}}"));
    site.cli().run("rejected", "--retry").ok();
    assertThat(rejected(id)).isEmpty();
    assertThat(texts(site.awaitFeed("judged", 1), "/key")).containsExactly("judge");
  }

  @Test
  void theParsedMessageIsSeenHoweverItIsSentAndStored() throws IOException {
    var id = listen("forms", json("{filter: 'who=é', feed: 'forms.${body.who}'}"));
    var latin = Amqp.PERSISTENT.builder().contentType("text/plain; charset=ISO-8859-1").build();

    site.amqp().publish(id, "k", "\uFEFF{\"who\":\"é\"}\r\n");
    site.amqp().publish(id, new Message("k", latin, "{\"who\":\"é\"}".getBytes(ISO_8859_1)));
    site.amqp().publish(id, gzipped("k", "{\"who\":\"é\"}"));
    site.amqp().publish(id, "k", "{\"n\":1e999,\"who\":\"é\"}");
    site.amqp().publish(id, "k", "{\"pad\":\"" + "x".repeat(5 << 20) + "\",\"who\":\"é\"}");

    assertThat(texts(site.awaitFeed("forms.é", 5), "/format"))
        .containsExactly("json", "json", "json", "text", "attachment");
    var found = site.cli().run("feed", "forms.é", "--filter", "who=é", "--json-output").json();
    assertThat(found.get("messages")).hasSize(5);
  }

  /** CouchDB writes these out as 13 MB, but holds its limit against their shortest spelling. */
  @Test
  @Tag("slow")
  void aBodyFullOfShortDecimalsIsStored() {
    var id = listen("decimals", json("{}"));

    site.amqp().publish(id, "decimals", "[" + "1e9,".repeat((1 << 20) - 1) + "0]");

    awaitCounts(id, 1, 0, 0);
    var body = site.awaitFeed("decimals", 1).get(0).get("body");
    assertThat(body.valueStream().filter(number -> number.doubleValue() == 1e9).count())
        .isEqualTo((1 << 20) - 1);
  }

  @Test
  void aRawBodyKeepsItsExactBytes() throws IOException {
    var id = listen("raw", json("{body: 'raw', feed: 'raw.${body.a}'}"));
    var packed = gzipped("k", "{\"a\":1}");

    site.amqp().publish(id, "k", "\uFEFF{ \"a\": 1, \"b\": 1.10 }\n");
    site.amqp().publish(id, packed);

    var stored = site.awaitFeed("raw.1", 2);
    assertThat(texts(stored, "/format")).containsExactly("text", "base64");
    assertThat(texts(stored, "/body"))
        .containsExactly(
            "\uFEFF{ \"a\": 1, \"b\": 1.10 }\n", Base64.getEncoder().encodeToString(packed.body()));
  }

  @Test
  void withNoBodyOnlyTheTemplatesFieldsAreKept() {
    var id = listen("none", json("{body: 'none', document: {a: '${body.a}'}}"));

    site.amqp().publish(id, "none", "{\"a\":1,\"b\":\"private\"}");

    var stored = site.awaitFeed("none", 1).get(0);
    assertThat(stored.get("a").intValue()).isEqualTo(1);
    assertThat(stored.has("body")).isFalse();
    assertThat(stored.toString()).doesNotContain("private");
  }

  @Test
  void withoutDedupeEveryDeliveryIsStored() {
    var id = listen("again", json("{dedupe: false}"));

    site.amqp().publish(id, 3, n -> Message.of("again", "hello").withId("m1"));

    assertThat(texts(site.awaitFeed("again", 3), "/_id")).hasSize(3).isSorted();
  }

  @Test
  void anAllowedDatabaseIsCreatedWithItsView() {
    var db = site.name("timelines");
    var id = listen("elsewhere", json("{db: '%s'}", db));

    site.amqp().publish(id, "elsewhere", "hello");

    awaitCounts(id, 1, 0, 0);
    assertThat(texts(site.couch().feed(db, "elsewhere", 10), "/body")).containsExactly("hello");
    assertThat(site.couch().feed(site.messageDb(), "elsewhere", 10)).isEmpty();
  }

  @Test
  void aMistakeIsRefusedAndChangesNothing() {
    var before = site.settledConfig();
    var mistakes =
        Map.of(
            json("{db: '%s'}", site.name("other")), "allowed-dbs",
            json("{filter: 'age>old'}"), "command.filter: at position 5",
            json("{feed: ['a', '${body']}"), "command.feed[1]: at position 7");

    mistakes.forEach(
        (command, message) -> {
          var error = site.rpc().error("add", Site.spec(site.name("bad")).set("command", command));
          assertThat(error.get("code").intValue()).isEqualTo(-32602);
          assertThat(error.get("message").asText()).contains(message);
        });

    assertThat(site.config()).isEqualTo(before);
    assertThat(site.couch().exists(site.name("other"))).isFalse();
    assertThat(site.amqp().exchangeExists(site.name("bad"))).isFalse();
  }

  private static Message gzipped(String key, String text) throws IOException {
    var packed = new ByteArrayOutputStream();
    try (var gzip = new GZIPOutputStream(packed)) {
      gzip.write(text.getBytes(UTF_8));
    }
    return new Message(
        key, Amqp.PERSISTENT.builder().contentEncoding("gzip").build(), packed.toByteArray());
  }
}
