package io.amqprelay.e2e.templates;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.JsonNodes.texts;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Cli;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.Site;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A command's {@code where}, {@code drop} and {@code dedupe} template, and a query's where. */
class WhereAndDropIT {
  @RegisterExtension static final Fixture site = new Fixture();
  private static final String SECRET = "4111-1111-1111";
  private static Http http;

  @BeforeAll
  static void start() {
    http = Http.start(site, site.cli());
  }

  private static String listen(String word, JsonNode command) {
    site.rpc().add(Site.spec(site.name(word)).set("command", command));
    return site.name(word);
  }

  private static void awaitCount(String id, String outcome, int count) {
    await().until(() -> site.rpc().status(id).get(outcome).asInt(), now -> now == count);
  }

  private static List<JsonNode> rejected(String id) {
    return http.get("/rejected?limit=100")
        .json()
        .get("rejected")
        .valueStream()
        .filter(it -> it.get("listener").asText().equals(id))
        .toList();
  }

  @Test
  void aListenerAndAQueryJudgeAlike() {
    var where = "body.total > 100 || properties.headers.tenant in ['a', 'b']";
    var id = listen("orders", ((ObjectNode) json("{}")).put("where", where));
    site.amqp().publish(id, "orders", "{\"total\": 5}");
    site.amqp().publish(id, "orders", "{\"total\": \"250.00\"}");
    site.amqp().publish(id, "orders", "{\"total\": 250, \"p\": \"" + "x".repeat(5 << 20) + "\"}");
    site.cli()
        .run(
            "publish",
            id,
            "orders",
            "{\"total\": \"1\"}",
            "--header=tenant=a",
            "--correlation-id=c=1")
        .ok();
    awaitCount(id, "stored", 2);
    awaitCount(id, "filtered", 1);
    awaitCount(id, "rejected", 1);
    assertThat(rejected(id).get(0).get("reason").asText()).contains("wrong type");

    var page = http.get("/feeds/orders?where=" + URLEncoder.encode("body.total > 100", UTF_8));
    assertThat(texts(page.json().get("messages"), "/format")).containsExactly("attachment");
    assertThat(page.json().get("unjudged").asInt()).isEqualTo(1);
    assertThat(http.get("/feeds/orders?where=total").text()).contains("where: at position 1,");
    var found =
        site.cli()
            .run("feed", "orders", "--where=properties.correlation_id == 'c=1'", "--json-output");
    assertThat(texts(found.json().get("messages"), "/body/total")).containsExactly("1");
  }

  @Test
  void aQueryWarnsOfAFilterThatIsWrittenLikeAWhere() {
    site.amqp().publish(listen("sums", json("{}")), "sums", "{\"total\": 5}");
    site.awaitFeed("sums", 1);

    var mistaken = http.get("/messages?feed=sums&filter=total%3D%3D5").json();
    assertThat(mistaken.get("messages")).isEmpty();
    assertThat(mistaken.at("/warnings/0").asText()).contains("write one =");
    assertThat(http.get("/feeds/sums?filter=total%3D5").json().has("warnings")).isFalse();
    assertThat(site.cli().run("export", "--feed=sums", "--filter=body.total=5").err())
        .contains("warning: the filter looks for a field named body");
  }

  @Test
  void aWhereThatIsTooCostlyForAMessageLeavesItUnjudged() {
    var id = listen("costly", json("{}"));
    for (int n = 0; n < 6; n++) {
      site.amqp().publish(id, "costly", "a".repeat(50_000));
    }
    awaitCount(id, "stored", 6);

    String path = "/feeds/costly?where=" + URLEncoder.encode("body.contains(body)", UTF_8);
    int unjudged = 0;
    for (String next = ""; next != null; ) {
      var page = http.get(path + "&before=" + next).json();
      assertThat(page.get("messages")).isEmpty();
      unjudged += page.path("unjudged").asInt();
      next = page.get("next").textValue();
    }

    assertThat(unjudged).isEqualTo(6);
  }

  @Test
  void aRetryWithANewTraceHeaderIsStoredOnce() {
    var id = listen("traced", json("{dedupe: '${properties.message_id}'}"));
    for (var trace : List.of("1", "2")) {
      var properties = Amqp.PERSISTENT.builder().headers(Map.of("traceparent", trace));
      site.amqp().publish(id, new Message("t", properties.messageId("a").build(), new byte[1]));
    }
    awaitCount(id, "repeated", 1);
    awaitCount(id, "stored", 1);
  }

  @Test
  void aDroppedValueIsInNoDatabaseAndNoLog() throws IOException {
    var rules = site.messageDb() + "/_design/rules";
    var quoting = "function (d) { if (d.routing_key == \"bad\") throw {forbidden: toJSON(d)}; }";
    var id =
        listen(
            "cards",
            json(
                "{drop: ['body.card.number', 'properties.headers.authorization'],"
                    + " where: 'size(body.card.number) > 0 || true',"
                    + " document: {card: '${body.card}'}}"));
    var none = listen("none", json("{body: 'none'}"));
    site.couch().put(rules, ((ObjectNode) json("{}")).put("validate_doc_update", quoting));
    var random = new Random(11);
    int unparsed = 0;
    int refused = 0;
    for (int n = 0; n < 24; n++) {
      boolean whole = n == 0 || random.nextInt(4) > 0;
      boolean bad = random.nextBoolean();
      unparsed += whole ? 0 : 1;
      refused += whole && bad ? 1 : 0;
      var body =
          "{\"card\": {\"number\": \"%s\"}, \"n\": %s, \"p\": \"%s\"%s"
              .formatted(
                  SECRET,
                  List.of("1", "1e999", "0.12345678901234567890123").get(random.nextInt(3)),
                  "x".repeat(n == 0 ? 5 << 20 : n),
                  whole ? "}" : "");
      site.amqp().publish(id, message(bad ? "bad" : "good", "m" + n, body, random.nextBoolean()));
    }
    site.amqp().publish(none, "bad", SECRET);
    awaitCount(id, "rejected", unparsed + refused);
    awaitCount(id, "stored", 24 - unparsed - refused);
    awaitCount(none, "rejected", 1);
    assertThat(List.of(unparsed, refused)).allMatch(count -> count > 0);
    assertNowhere();

    site.couch().edit(site.messageDb(), "_design/rules", it -> it.remove("validate_doc_update"));
    assertThat(site.cli().run("rejected", "--retry").exit()).isEqualTo(1);
    assertThat(rejected(id)).hasSize(unparsed).allMatch(it -> !it.has("_attachments"));
    assertThat(site.awaitFeed("bad", refused + 1)).hasSize(refused + 1);
    assertNowhere();
  }

  private static Message message(String key, String id, String body, boolean packed)
      throws IOException {
    var properties =
        Amqp.PERSISTENT.builder().messageId(id).headers(Map.of("Authorization", SECRET));
    if (!packed) {
      return new Message(key, properties.build(), body.getBytes(UTF_8));
    }
    var bytes = new ByteArrayOutputStream();
    try (var gzip = new GZIPOutputStream(bytes)) {
      gzip.write(body.getBytes(UTF_8));
    }
    return new Message(key, properties.contentEncoding("gzip:UTF-8").build(), bytes.toByteArray());
  }

  private static void assertNowhere() {
    assertThat(site.logs()).doesNotContain(SECRET);
    for (var db : List.of(site.configDb(), site.messageDb(), site.messageDb() + "-rejected")) {
      for (var document : site.couch().documents(db)) {
        assertThat(document.toString()).doesNotContain(SECRET);
        assertThat(document.path("format").asText()).isNotEqualTo("base64");
        for (var attachment : document.path("_attachments").properties()) {
          var path = db + "/" + document.get("_id").asText() + "/" + attachment.getKey();
          var text = new String(site.couch().bytes(path), ISO_8859_1);
          // It starts as JSON does, so it is not packed.
          assertThat(text.startsWith("{") && !text.contains(SECRET)).as(path).isTrue();
        }
      }
    }
  }

  @Test
  @Tag("slow")
  void aStreamGoesOnFromItsOffsetWhenItsDropChanges() {
    var id = site.name("stream");
    var spec =
        Site.spec(id)
            .<ObjectNode>set(
                "queue", json("{queue: '%s', arguments: {'x-queue-type': 'stream'}}", id));
    site.rpc().add(spec.set("command", json("{drop: 'body.a'}")));
    site.amqp().publish(id, "stream", "{\"a\": 1, \"b\": 1, \"n\": 1}");
    await()
        .until(
            () -> site.couch().documents(site.configDb()).stream().anyMatch(it -> it.has("drop")));
    site.rpc().remove(id);

    site.rpc().add(spec.set("command", json("{drop: 'body.b'}")));
    site.amqp().publish(id, "stream", "{\"a\": 2, \"b\": 2, \"n\": 2}");

    assertThat(texts(site.awaitFeed("stream", 2), "/body/n")).containsExactly("1", "2");
    assertThat(site.logs()).doesNotContain("made anew");
  }

  @Test
  void theLibraryIsNotLoadedWithoutAWhere() {
    var loaded =
        Cli.bare()
            .withJvmFlags("-verbose:class")
            .runWithInput(
                "{}".getBytes(UTF_8), "add", "a", "--exchange=e", "--dry-run", "--sample=-")
            .ok()
            .out();
    assertThat(loaded.lines().filter(line -> line.contains("Where ") || line.contains("dev.cel.")))
        .singleElement()
        .asString()
        .contains("io.amqprelay.message.where.Where");
  }

  @Test
  void aDryRunTakesTheSamplesProperties(@TempDir Path folder) throws IOException {
    var command = json("{where: 'has(properties.headers.tenant)', drop: 'properties.headers.key'}");
    var spec =
        Files.writeString(folder.resolve("spec"), Site.spec("a").set("command", command) + "");
    var printed =
        Cli.bare()
            .runWithInput(
                new byte[0],
                "add",
                "--json=" + spec,
                "--dry-run",
                "--sample=-",
                "--header=tenant=a=b",
                "--header=Key=1",
                "--message-id=id1",
                "--correlation-id=c")
            .json();
    assertThat(printed.get("_id").asText()).startsWith("mid1");
    assertThat(printed.get("properties"))
        .isEqualTo(
            json(
                "{headers: {tenant: 'a=b'}, delivery_mode: 2, correlation_id: 'c',"
                    + " message_id: 'id1'}"));
  }
}
