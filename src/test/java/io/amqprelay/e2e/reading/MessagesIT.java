package io.amqprelay.e2e.reading;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.JsonNodes.texts;
import static io.amqprelay.harness.PlainCouchClient.escape;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Site;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The commands {@code find} and {@code feeds}, and the routes under {@code /messages}. */
class MessagesIT {
  @RegisterExtension static final Fixture site = new Fixture();
  private static Http http;
  private static String posts;

  @BeforeAll
  static void fill() {
    http = Http.start(site, site.cli()).withKey("only-read");
    posts = site.listen("posts");
    var feeds = List.of("orders.new", "orders.paid", "mail.sent", "orders.eu.new");
    var properties = Amqp.PERSISTENT.builder().correlationId("order 123").build();
    site.amqp()
        .publish(
            posts,
            4,
            n ->
                new Message(
                    feeds.get(n),
                    n < 3 ? properties : Amqp.PERSISTENT,
                    ("{\"n\":" + n + "}").getBytes(UTF_8)));
    site.awaitStored(4);
  }

  private static List<String> numbers(JsonNode page) {
    return texts(page.get("messages"), "/body/n");
  }

  @Test
  void findSaysThatItsDatesAreSwapped() {
    assertThat(site.cli().run("find", "--since=2026-12-29", "--until=2026-12-28").ok().err())
        .contains("--since is after --until");
  }

  @Test
  void findPrintsPagesUnderOneCursor() {
    var first =
        site.cli()
            .run("find", "--correlation-id=order 123", "--since=2h", "--oldest-first", "--limit=2")
            .ok();
    assertThat(first.out())
        .containsPattern("(?s)RECEIVED +ID +FEED +BODY\n.*orders.new +\\{\"n\":0}.*orders.paid");

    var cursor = first.err().strip().replaceAll(".*--before ", "");
    var rest = http.get("/messages?correlation_id=order+123&order=oldest&before=" + cursor).json();
    assertThat(numbers(rest)).containsExactly("2");
    assertThat(rest.get("next").isNull()).isTrue();
  }

  @Test
  void findFollowsAPattern() {
    site.amqp().publish(posts, "tail.a", "{\"n\":1}");
    site.awaitFeed("tail.a", 1);
    try (var find = site.cli().start("find", "--match=tail.*", "--follow", "--json-output")) {
      await().until(() -> !find.out().isEmpty());
      site.amqp().publish(posts, "tail.not.this", "{\"n\":2}");
      site.amqp().publish(posts, "tail.b", "{\"n\":3}");

      await().until(() -> find.out().contains("tail.b"));
      assertThat(texts(find.terminate().out().lines().map(JsonNodes::parse).toList(), "/body/n"))
          .containsExactly("1", "3");
    }
  }

  @Test
  void feedStaysLiteralAndPointsToFind() {
    var result = site.cli().run("feed", "orders.*", "--json-output");

    assertThat(numbers(result.json())).isEmpty();
    assertThat(result.err()).contains("find --match 'orders.*'");
    assertThat(site.cli().run("find", "--feed=orders.*").err()).contains("--match 'orders.*'");
    assertThat(numbers(http.get("/messages?match=orders.*").json())).containsExactly("1", "0");
    assertThat(numbers(http.get("/feeds/orders.new?since=2h").json())).containsExactly("0");
    assertThat(numbers(http.get("/feeds/orders.new?until=2h").json())).isEmpty();
  }

  @Test
  void feedsListsNamesByPrefix() {
    var first = site.cli().run("feeds", "orders.", "--limit=2", "--json-output").json();

    assertThat(first.get("feeds"))
        .isEqualTo(json("[{feed: 'orders.eu.new', count: 1}, {feed: 'orders.new', count: 1}]"));
    assertThat(site.cli().run("feeds", "orders.", "--after", first.get("next").asText()).ok().out())
        .matches("FEED +MESSAGES\norders.paid +1\n");
  }

  @Test
  void aThousandFeedsAreMergedAndOneMoreIsRefused() {
    var path =
        IntStream.range(0, 998)
            .mapToObj(n -> "&feed=f" + n)
            .collect(Collectors.joining("", "/messages?feed=mail.sent&feed=orders.new", ""));

    assertThat(numbers(http.get(path).json())).containsExactly("2", "0");
    assertThat(http.get(path + "&feed=more").error()).startsWith("400 feed: ").contains("1000");
  }

  @ParameterizedTest
  @CsvSource({
    "/messages?match=orders*, match",
    "/messages?match=, match",
    "/messages?before=nonsense, before",
    "/messages?since=2weeks, since",
    "/messages?until=2026-02-30, until",
    "/messages?order=up, order",
    "/messages?limit=0, limit",
    "/messages?where=body., where",
    "/messages?correlation_id=, correlation_id",
    "/messages?correlation-id=1, correlation-id",
    "/messages?db=_users, db",
    "/messages/x?db=_users, db",
    "/messages/x/body?db=_users, db",
    "/feeds/x/count?since=2h, since"
  })
  void badInputGets400ThatNamesTheParameter(String path, String parameter) {
    assertThat(http.get(path).error()).startsWith("400 " + parameter + ": ");
  }

  @Test
  void aBadPatternIsAUsageError() {
    var result = site.cli().run("find", "--match", "orders*");

    assertThat(result.exit()).isEqualTo(2);
    assertThat(result.err()).contains("--match", "whole word");
  }

  @Test
  void onlyAMessageHasAnId() {
    var message = http.get("/messages?feed=mail.sent").json().at("/messages/0");
    assertThat(http.get("/messages/" + message.get("_id").asText()).json()).isEqualTo(message);

    for (var id :
        List.of(
            "nothing",
            "_design/feeds",
            "_all_docs",
            "_local/amqp-relay-index",
            "../" + site.configDb() + "/config")) {
      for (var path : List.of("/messages/%s", "/messages/%s/body", "/rejected/%s/body")) {
        assertThat(http.get(path.formatted(escape(id))).error()).startsWith("404 there is no ");
      }
    }
  }

  @Test
  void aBodyIsADownloadOfItsBytes() throws Exception {
    var large = new byte[(4 << 20) + 1];
    new Random(1).nextBytes(large);
    var bodies =
        List.of(
            "<script>alert(1)</script>".getBytes(UTF_8),
            new byte[] {0, -1, -2},
            "{\"a\":[1]}".getBytes(UTF_8),
            new byte[0],
            large);
    var html = Amqp.PERSISTENT.builder().contentType("text/html").build();
    site.amqp().publish(posts, bodies.size(), n -> new Message("bodies", html, bodies.get(n)));

    var stored = site.awaitFeed("bodies", bodies.size());
    for (int n = 0; n < bodies.size(); n++) {
      assertDownload("/messages/" + stored.get(n).get("_id").asText() + "/body", bodies.get(n));
    }
  }

  @Test
  void aRejectedMessageHasItsBodyAndOneThatWasNotKeptHasNone() throws Exception {
    var picky = site.name("picky");
    site.rpc().add(Site.spec(picky).set("command", json("{filter: 'n>1'}")));
    site.amqp().publish(picky, "refused", "<b>no JSON</b>");
    var rejected =
        await().until(() -> http.get("/rejected").json().get("rejected"), it -> it.size() == 1);
    assertDownload(
        "/rejected/" + rejected.at("/0/_id").asText() + "/body", "<b>no JSON</b>".getBytes(UTF_8));

    var bare = site.name("bare");
    site.rpc().add(Site.spec(bare).set("command", json("{body: 'none'}")));
    site.amqp().publish(bare, "bare", "secret");
    var id = site.awaitFeed("bare", 1).get(0).get("_id").asText();
    assertThat(http.get("/messages/" + id + "/body").error())
        .isEqualTo("404 the message's body was not kept");
  }

  private static void assertDownload(String path, byte[] expected) throws Exception {
    var response = Http.CLIENT.send(http.request(path).build(), BodyHandlers.ofByteArray());
    assertThat(response.statusCode()).isEqualTo(200);
    assertThat(response.body()).isEqualTo(expected);
    assertThat(response.headers().allValues("Content-Type"))
        .containsExactly("application/octet-stream");
    assertThat(response.headers().allValues("Content-Disposition")).containsExactly("attachment");
    assertThat(response.headers().allValues("X-Content-Type-Options")).containsExactly("nosniff");
  }
}
