package io.amqprelay.e2e.web;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.PlainCouchClient.escape;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Cli;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.Site;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a token shows of the messages in its own feeds, and what its conditions can find out. */
class TokenFieldsIT {
  /** Is in each value that no token here may see. */
  private static final String HIDDEN = "hidden";

  private static final String PATHS = "body.text,properties.headers.lang,properties.message_id";

  /** Each is true of every message, or fails on it, for one who sees the hidden value. */
  private static final List<String> PROBES =
      List.of(
          "properties.headers.authorization.startsWith('hid')",
          "has(properties.headers.authorization)",
          "properties.headers.exists(name, name == 'authorization')",
          "has(properties.content_type)",
          "has(properties.correlation_id)",
          "int(properties.headers.authorization) == 1",
          "routing_key.startsWith('hid')",
          "exchange.contains('hid')",
          "listener.contains('hid')");

  @RegisterExtension static final Fixture site = new Fixture();
  private static Cli cli;
  private static Http withKey;
  private static Http http;
  private static String posts;
  private static String byDefault;
  private static String byPaths;

  @BeforeAll
  static void start() {
    site.editConfig(config -> config.putArray("allowed-dbs").add(site.name("other")));
    cli = site.cli().withEnv("RELAY_TOKEN_SECRET", "a secret of thirty-two bytes or more");
    withKey = Http.start(site, cli);
    http = withKey.withKey(null);
    posts = site.name(HIDDEN);
    site.rpc()
        .add(
            Site.spec(posts)
                .set(
                    "command",
                    json(
                        "{feed: ['${body.feed}', '${body.feed}.hidden'], document: {author: '${body.by}'}}")));
    byDefault = token("ada", "live", "large", "wide");
    byPaths = token("ada", "live", "large", "wide", "--fields", PATHS);
    publish("ada", "");
    publish("large", ", 'padding': '" + "x".repeat(5 << 20) + "'");
    publish("wide", ", 'padding': [" + "0,".repeat(30_000) + "0]");
    Stream.of("ada", "large", "wide").forEach(feed -> site.awaitFeed(feed, 1));
  }

  @Test
  void pagesAndSingleMessagesShowTheSame() {
    var id = escape(first("/feeds/ada?token=" + byDefault).get("_id").asText());
    for (var path : List.of("/feeds/ada?", "/messages?feed=ada&", "/messages/" + id + "?")) {
      assertDefault(first(path + "token=" + byDefault), "ada");
      assertByPaths(first(path + "token=" + byPaths));
    }
    assertThat(withKey.get("/messages/" + id).text()).contains("authorization", "ada.hidden");
  }

  @Test
  void streamsOfOneMessageEachShowTheirOwnPartAlsoWhenTheyResume() {
    var probe = "&where=" + escape(String.join(" || ", PROBES) + " || body.text == 'last'");
    try (var plain = new LiveClient(http, "/feeds/live/live?token=" + byDefault, null);
        var paths = new LiveClient(http, "/messages/live?token=" + byPaths, null);
        var other = new LiveClient(http, "/messages/live?token=" + token("live.hidden"), null);
        var probing = new LiveClient(http, "/messages/live?token=" + byDefault + probe, null);
        var keyed = new LiveClient(withKey, "/feeds/live/live", null)) {
      var start = plain.lastId();
      publish("live", "");

      assertDefault(firstOf(plain), "live");
      assertByPaths(firstOf(paths));
      assertThat(firstOf(other).get("feed")).isEqualTo(json("['live.hidden']"));
      assertThat(firstOf(keyed).toString()).contains("authorization");
      try (var resumed = new LiveClient(http, "/feeds/live/live?token=" + byDefault, start)) {
        assertDefault(firstOf(resumed), "live");
      }
      site.amqp().publish(posts, "key", "{\"feed\": \"live\", \"text\": \"last\"}");
      assertThat(firstOf(probing).at("/body/text").asText()).isEqualTo("last");
    }
  }

  @Test
  void noWhereFindsAHiddenField() {
    for (var probe : PROBES) {
      var path = "/feeds/ada?where=" + escape(probe);
      var all = withKey.get(path).json();
      assertThat(all.get("messages").size() + all.path("unjudged").asInt()).as(probe).isOne();
      for (var token : List.of(byDefault, byPaths)) {
        assertThat(http.get(path + "&token=" + token).json().get("messages")).as(probe).isEmpty();
      }
    }
    var page = http.get("/feeds/ada?where=" + escape(PROBES.get(0)) + "&token=" + byDefault).json();
    assertThat(page.get("warnings").toString()).contains("the token does not show properties");
  }

  @Test
  void aPageIsTheSameWhetherAGuessAtAHiddenValueIsRightOrWrong() {
    for (var value : List.of("properties.headers.authorization", "routing_key", "body.pin")) {
      var where = "/messages?token=" + byPaths + "&where=" + escape("1 / (" + value + " == '");
      var rest = escape("' ? 0 : 1) == 2");

      assertThat(http.get(where + HIDDEN + rest).json())
          .isEqualTo(http.get(where + "no" + rest).json());
      assertThat(http.get(where + "1234" + rest).json())
          .isEqualTo(http.get(where + "no" + rest).json());
    }
  }

  @Test
  void conditionsSeeAsMuchOfABodyAsTheTokenHoweverItIsStored() {
    for (var feed : List.of("ada", "large", "wide")) {
      for (var pin : List.of("filter=" + escape("pin=1234"), "where=" + escape("has(body.pin)"))) {
        assertThat(count(feed, pin, byDefault)).as(feed + pin).isOne();
        assertThat(count(feed, pin, byPaths)).as(feed + pin).isZero();
      }
      var withHeader = "where=" + escape("has(body.pin) && has(properties.headers)");
      assertThat(count(feed, withHeader, byDefault)).as(feed).isZero();
    }
    for (var feed : List.of("ada", "wide")) {
      var shown = "where=" + escape("body.text == 'hi' && properties.headers.lang == 'en'");
      assertThat(count(feed, shown + "&filter=" + escape("text=hi"), byPaths)).as(feed).isOne();
    }
  }

  @Test
  void idsAndDownloadsNeedTheirFields() {
    for (var route : List.of("/messages?", "/messages/live?")) {
      assertThat(http.get(route + "message_id=x&token=" + byDefault).error())
          .startsWith("403 the token does not show properties.message_id");
      assertThat(http.get(route + "correlation_id=x&token=" + byPaths).error())
          .startsWith("403 the token does not show properties.correlation_id");
    }
    var id = first("/messages?message_id=large&token=" + byPaths).get("_id").asText();
    var body = "/messages/" + escape(id) + "/body?token=";
    assertThat(http.get(body + byPaths).error()).startsWith("403 the token does not show body");
    assertThat(http.get(body + byDefault).status()).isEqualTo(200);
    assertThat(http.get("/messages?preview=true&token=" + byPaths).error())
        .startsWith("403 the token does not show body");
  }

  @Test
  void aClaimDbMovesEveryRouteToThatDatabaseAlone() {
    var db = site.name("other");
    var audit = site.name("audit");
    site.rpc().add(Site.spec(audit).set("command", json("{db: '%s'}", db)));
    var token = "token=" + token("ada", "--db", db);
    try (var live = new LiveClient(http, "/messages/live?" + token, null)) {
      site.amqp().publish(audit, 2, n -> Message.of("ada", "audited"));
      assertThat(firstOf(live).get("body").asText()).isEqualTo("audited");
    }
    site.awaitDocuments(db, 2);

    var id = escape(first("/feeds/ada?db=" + db + "&" + token).get("_id").asText());
    assertThat(http.get("/messages/" + id + "/body?" + token).text()).isEqualTo("audited");
    assertThat(http.get("/feeds/ada/count?" + token).json().get("count").asInt()).isEqualTo(2);
    assertThat(http.get("/messages/" + id + "?token=" + byDefault).status()).isEqualTo(404);
    assertThat(http.get("/messages?db=" + site.messageDb() + "&" + token).status()).isEqualTo(403);
    assertThat(http.get("/messages?token=" + token("ada", "--db", site.configDb())).error())
        .startsWith("403 the token's db is not in");
  }

  private static void assertDefault(JsonNode message, String feed) {
    assertThat(message.fieldNames())
        .toIterable()
        .containsExactlyInAnyOrder("_id", "seq", "received", "feed", "format", "body", "author");
    assertThat(message.get("feed")).isEqualTo(json("['%s']", feed));
    assertThat(message.toString()).doesNotContain(HIDDEN);
  }

  private static void assertByPaths(JsonNode message) {
    assertThat(message.fieldNames())
        .toIterable()
        .containsExactlyInAnyOrder("_id", "seq", "received", "properties", "body");
    assertThat(message.get("body")).isEqualTo(json("{text: 'hi'}"));
    assertThat(message.at("/properties/headers")).isEqualTo(json("{lang: 'en'}"));
    assertThat(message.toString()).doesNotContain(HIDDEN);
  }

  /** The large body is in UTF-16, which only its hidden content type says. */
  private static void publish(String feed, String more) {
    var charset = feed.equals("large") ? UTF_16 : UTF_8;
    var body = "{'feed': '%s', 'by': 'ada', 'text': 'hi', 'pin': '1234'%s}".formatted(feed, more);
    var properties =
        new BasicProperties.Builder()
            .contentType("application/json; charset=" + charset)
            .messageId(feed)
            .correlationId(HIDDEN)
            .headers(Map.of("authorization", HIDDEN, "lang", "en", HIDDEN, (short) 1));
    var bytes = body.replace('\'', '"').getBytes(charset);
    site.amqp().publish(posts, new Message(HIDDEN, properties.build(), bytes));
  }

  private static String token(String... arguments) {
    var command = Stream.concat(Stream.of("token"), Stream.of(arguments));
    return cli.run(command.toArray(String[]::new)).ok().out().strip();
  }

  private static int count(String feed, String query, String token) {
    return http.get("/feeds/" + feed + "?" + query + "&token=" + token)
        .json()
        .get("messages")
        .size();
  }

  private static JsonNode first(String path) {
    var answer = http.get(path).json();
    return answer.has("messages") ? answer.get("messages").get(0) : answer;
  }

  private static JsonNode firstOf(LiveClient stream) {
    await().until(() -> !stream.events.isEmpty());
    return stream.events.get(0).message();
  }
}
