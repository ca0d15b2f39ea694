package io.amqprelay.e2e.reading;

import static io.amqprelay.harness.JsonNodes.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Cli;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.JsonNodes;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Words, values, counts and fields through the commands and the routes. */
class SearchIT {
  @RegisterExtension static final Fixture site = new Fixture();
  private static Cli cli;
  private static Http http;
  private static String shop;

  @BeforeAll
  static void fill() {
    cli = site.cli().withEnv("RELAY_TOKEN_SECRET", "a secret of thirty-two bytes or more");
    http = Http.start(site, cli);
    shop = site.listen("shop");
    var tenant = Amqp.PERSISTENT.builder().headers(Map.of("x-tenant", "acme")).build();
    site.amqp()
        .publish(
            shop,
            6,
            n ->
                new Amqp.Message(
                    n < 4 ? "payment.failed" : "order.paid",
                    tenant,
                    "{\"order\":%d,\"reason\":\"%s\",\"email\":\"user%d@example.test\"}"
                        .formatted(4710 + n / 2, n < 3 ? "card declined" : "timeout", n)
                        .getBytes(UTF_8)));
    site.amqp()
        .publish(shop, "large", "{\"items\":[" + "\"hay stack\",".repeat(500_000) + "\"needle\"]}");
    site.awaitStored(7);
  }

  private static List<String> emails(JsonNode page) {
    return JsonNodes.texts(page.get("messages"), "/body/email");
  }

  @Test
  void findTakesWordsPhrasesAndValues() {
    assertThat(emails(cli.run("find", "4711", "Card Declined", "--json-output").json()))
        .containsExactly("user2@example.test");
    assertThat(
            emails(
                cli.run("feed", "order.paid", "--value", "USER5@example.test", "--json-output")
                    .json()))
        .containsExactly("user5@example.test");
    assertThat(JsonNodes.texts(http.get("/messages?q=needle").json().get("messages"), "/format"))
        .containsExactly("attachment");
    assertThat(http.get("/messages?q=").error()).startsWith("400 q: is empty");
    assertThat(cli.run("export", "timeout", "ACME").ok().out()).hasLineCount(3);
  }

  @Test
  void eraseTakesAValueAndNoWords() {
    site.amqp().publish(shop, "gone", "{\"to\":[\"Gone@example.test\"]}");
    site.awaitFeed("gone", 1);
    assertThat(cli.run("erase", "gone", "--yes").err()).contains("--value");
    assertThat(cli.run("erase", "--value", "gone@example.test", "--yes").ok().out())
        .contains("erased 1 message");
    assertThat(http.get("/messages/count?q=gone").json().get("count").asInt()).isZero();
  }

  @Test
  void countDrawsBarsAndAnswersInJson() {
    assertThat(cli.run("count", "--feed", "payment.failed", "--by", "body.reason").ok().out())
        .matches("VALUE +MESSAGES\ncard declined +3 +█{40}\ntimeout +1 +█{14}\n4 messages\n");
    assertThat(http.get("/messages/count?match=*.*&by=feed&limit=1").json())
        .isEqualTo(
            json(
                "{count: 6, groups: [{at: null, value: 'payment.failed', count: 4}], other: 2, unjudged: 0}"));
    assertThat(cli.run("count", "--by", "reason").ok().err()).contains("starts with body.");
    // This day has always begun in the far east, and never yet at -18:00.
    String day = LocalDate.now(ZoneOffset.ofHours(14)).toString();
    assertThat(cli.run("count", "--match=*.*", "--since", day, "--tz=-18:00").ok().out())
        .isEqualTo("0\n");
    assertThat(
            http.get("/messages/count?match=*.*&tz=-18:00&since=" + day)
                .json()
                .get("count")
                .asInt())
        .isZero();
    assertThat(http.get("/messages/count?per=1w").error()).startsWith("400 per: ");
  }

  @Test
  void fieldsListsPathsThatCountTakes() {
    assertThat(cli.run("fields", "--match", "*.*").ok().out())
        .containsPattern("body.reason +string +6 +card declined \\(3\\), timeout \\(3\\)")
        .contains("properties.headers.x-tenant");
    assertThat(
            http.get("/messages/count?match=*.*&by=properties.headers.x-tenant&per=1d&tz=UTC")
                .json()
                .at("/groups/0/value")
                .asText())
        .isEqualTo("acme");
  }

  @Test
  void aTokenSearchesAndCountsOnlyWhatItSees() {
    var browser = http.withKey(null);
    String token = "&token=" + cli.run("token", "order.paid").ok().out().strip();
    assertThat(browser.get("/messages/count?since=1h" + token).json().get("count").asInt())
        .isEqualTo(2);
    assertThat(browser.get("/messages?q=acme" + token).json().get("messages")).isEmpty();
    assertThat(
            browser.get("/messages/count?by=headers.x-tenant" + token).text()
                + browser.get("/messages/fields?limit=9" + token).text())
        .contains("body.reason")
        .doesNotContain("acme", "payment.failed", "routing_key");
  }

  @Test
  void aFollowerTakesWords() {
    try (var find = cli.start("find", "followed", "--follow", "--json-output")) {
      await()
          .pollInterval(Duration.ofMillis(300))
          .until(
              () -> {
                site.amqp().publish(shop, "tail", "not this");
                site.amqp().publish(shop, "tail", "is Followed");
                return find.out().lines().count() > 11;
              });
      assertThat(find.terminate().out()).doesNotContain("not this");
    }
  }
}
