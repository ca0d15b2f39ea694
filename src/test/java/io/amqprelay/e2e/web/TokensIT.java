package io.amqprelay.e2e.web;

import static io.amqprelay.harness.JsonNodes.texts;
import static io.amqprelay.harness.PlainCouchClient.escape;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Cli;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.Ports;
import io.amqprelay.harness.Unchecked;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class TokensIT {
  private static final String SECRET = "a secret of thirty-two bytes or more";
  private static final String ORIGIN = "https://app.example";

  /** Is in everything that the token must not see: the other feed's name, and its message. */
  private static final String HIDDEN = "hidden";

  @RegisterExtension static final Fixture site = new Fixture();
  private static Cli cli;
  private static Http http;
  private static String posts;
  private static String token;
  private static String ownId;
  private static String otherId;

  @BeforeAll
  static void start() {
    site.editConfig(config -> config.putArray("allowed-dbs").add(site.name("other")));
    cli = site.cli().withEnv("RELAY_TOKEN_SECRET", SECRET);
    http = new Http(Ports.free(), null);
    site.launchRelay(
        cli.withEnv("RELAY_API_KEYS", Http.KEYS),
        ("--log-level=debug --cors-origin=" + ORIGIN + " --http=" + http.port()).split(" "));
    token = cli.run("token", "user.own", "user.empty").ok().out().strip();
    http.awaitReady();
    posts = site.listen("posts");
    for (var name : List.of("own", HIDDEN)) {
      var plain = Message.of("user." + name, "{\"text\": \"" + name + "\"}");
      var properties = plain.properties().builder().correlationId("both").messageId(name).build();
      site.amqp().publish(posts, new Message(plain.routingKey(), properties, plain.body()));
    }
    ownId = site.awaitFeed("user.own", 1).get(0).get("_id").asText();
    otherId = site.awaitFeed("user." + HIDDEN, 1).get(0).get("_id").asText();
  }

  @Test
  void aTokenReadsItsFeedFromAHeaderOrTheQuery() {
    for (var request :
        List.of(bearer("/feeds/user.own"), http.request("/feeds/user.own?token=" + token))) {
      assertThat(texts(http.send(request).json().get("messages"), "/_id")).containsExactly(ownId);
    }
  }

  @Test
  void aTokenFindsCountsAndDownloadsItsOwnMessages() {
    var withIds = cli.run("token", "user.own", "--fields", "properties.correlation_id").ok().out();
    for (var path : List.of("/messages?", "/messages?correlation_id=both&limit=1&")) {
      var page = http.get(path + "token=" + withIds.strip()).json();
      assertThat(texts(page.get("messages"), "/_id")).containsExactly(ownId);
      assertThat(page.get("next").isNull()).as("no sign of another feed's message").isTrue();
    }
    assertThat(http.send(bearer("/feeds/user.own/count")).json().get("count").asInt()).isEqualTo(1);
    assertThat(http.send(bearer("/messages/" + ownId)).json().get("_id").asText()).isEqualTo(ownId);
    assertThat(http.send(bearer("/messages/" + ownId + "/body")).text()).contains("own");
    assertThat(http.send(bearer("/messages/" + otherId)).error().replace(otherId, "none"))
        .isEqualTo(http.send(bearer("/messages/none")).error());
  }

  /** Walks the description, which a unit test holds equal to the routes. */
  @Test
  void noRouteGivesATokenAnythingElse() {
    var queries =
        List.of(
            "",
            "feed=user.hidden",
            "feed=user.own&feed=user.hidden",
            "match=%23",
            "match=user.*",
            "feed=user.own&match=%23",
            "correlation_id=both",
            "message_id=hidden",
            "prefix=user.");
    int walked = 0;
    for (var path : http.get("/openapi.json").json().get("paths").properties()) {
      for (var operation : path.getValue().properties()) {
        if (!operation.getValue().has("x-right")) {
          continue;
        }
        walked++;
        var method = operation.getKey().toUpperCase(Locale.ROOT);
        var own = fill(path.getKey(), "user.own", ownId);
        if (!operation.getValue().has("x-token")) {
          var request = bearer(own).method(method, BodyPublishers.ofString("{}"));
          assertThat(http.send(request).error()).as(own).startsWith("403 a token only reads");
          continue;
        }
        assertThat(method).isEqualTo("GET");
        assertThat(status(own + "?db=" + site.name("other"))).as(own).isEqualTo(403);
        var other = fill(path.getKey(), "user." + HIDDEN, otherId);
        if (!other.equals(own)) {
          assertThat(status(other)).as(other).isIn(403, 404);
        }
        if (!own.endsWith("/live")) {
          for (var query : queries) {
            var answer = http.send(bearer(own + "?" + query));
            assertThat(answer.status() == 200 ? answer.text() : "")
                .as(own + "?" + query)
                .doesNotContain(HIDDEN, otherId);
          }
        }
        assertThat(status(own + "?feed=user.hidden")).as(own).isIn(400, 403);
      }
    }
    assertThat(walked).isGreaterThan(10);
  }

  @Test
  void aNameThatLooksLikeAPatternGetsAWarning() {
    var result = cli.run("token", "user.*").ok();

    assertThat(result.err()).contains("takes no patterns", "user.*");
    assertThat(result.out()).hasLineCount(1);
  }

  @Test
  void aStreamHasOnlyItsTokensFeedsAndEndsWithIt() {
    var brief = cli.run("token", "user.live", "--ttl", "6s").ok().out().strip();
    var path = "/messages/live?token=" + brief;
    assertThat(http.get(path + "&match=%23").error()).startsWith("403 match: ");

    try (var live = new LiveClient(http, path, null)) {
      SampleMessages.publish(site, posts, "user.other", 0, 1);
      SampleMessages.publish(site, posts, "user.live", 1, 2);

      await().until(() -> !live.isOpen());
      assertThat(live.numbers()).containsExactly(1);
    }
    assertThat(http.get(path).error()).startsWith("401 the token expired at ");
  }

  @Test
  void aBadTokenGets401AndNoTokenIsLogged() {
    var changed = token.substring(0, token.lastIndexOf('.')) + ".AAAA";

    assertThat(http.get("/feeds/user.own?token=" + changed).error())
        .isEqualTo("401 the token is not signed with RELAY_TOKEN_SECRET");
    assertThat(http.get("/feeds/user.own?limit=0&token=" + token).error()).startsWith("400 limit");
    assertThat(http.unchecked(http.request("/nothing?token=" + token)).text())
        .doesNotContain(token);
    assertThat(site.logs()).isNotEmpty().doesNotContain(token.split("\\.", -1)[1], SECRET);
  }

  @Test
  void aKeyIsNotHinderedByAProxysOwnAuthorization() {
    var request = http.withKey("only-read").request("/status").header("Authorization", "Bearer x");

    assertThat(http.send(request).status()).isEqualTo(200);
  }

  @Test
  void besideAKeyATokenInTheQueryDoesNotCount() {
    var page = http.withKey("only-read").get("/feeds/user.hidden?token=" + token).json();

    assertThat(texts(page.get("messages"), "/_id")).containsExactly(otherId);
  }

  @Test
  void onlyTheNamedSiteMayReadAnswersAndErrors() {
    var preflight = http.request("/feeds/user.own").method("OPTIONS", BodyPublishers.noBody());
    for (var request : List.of(bearer("/feeds/user.own"), bearer("/status"), preflight)) {
      assertThat(allowed(request, ORIGIN)).containsExactly(ORIGIN);
      assertThat(allowed(request, ORIGIN + ".org")).isEmpty();
    }
    var answer = head(preflight.setHeader("Origin", ORIGIN));
    assertThat(answer.statusCode()).isEqualTo(204);
    assertThat(answer.headers().firstValue("Access-Control-Allow-Headers").orElseThrow())
        .contains("Authorization", "Last-Event-ID");
  }

  private static List<String> allowed(HttpRequest.Builder request, String origin) {
    return head(request.setHeader("Origin", origin))
        .headers()
        .allValues("Access-Control-Allow-Origin");
  }

  private static String fill(String path, String feed, String id) {
    return path.replace("{id}", escape(id)).replaceAll("\\{[^}]*}", feed);
  }

  private static int status(String path) {
    return head(bearer(path)).statusCode();
  }

  /** The status and the headers, without waiting for a stream to end. */
  private static HttpResponse<?> head(HttpRequest.Builder request) {
    var response = Unchecked.get(() -> Http.CLIENT.send(request.build(), BodyHandlers.ofLines()));
    response.body().close();
    return response;
  }

  private static HttpRequest.Builder bearer(String path) {
    return http.request(path).header("Authorization", "Bearer " + token);
  }
}
