package io.amqprelay.e2e.web;

import static io.amqprelay.harness.JsonNodes.texts;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Site;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Showing, retrying and discarding rejected messages, by the API and by the command. */
class RejectedOutcomesIT {
  @RegisterExtension static final Fixture site = new Fixture();

  /** The first 8 KiB end within a character. */
  private static final String LONG_TEXT = "x" + "é".repeat(5000);

  private static Http http;

  @BeforeAll
  static void start() {
    http = Http.start(site, site.cli());
  }

  @AfterEach
  void discardAll() {
    site.cli().run("rejected", "--discard", "--all").ok();
    assertThat(http.get("/rejected").json().get("total").asInt()).isZero();
  }

  /** The ids of four messages, which a retry will store, drop, refuse and refuse. */
  private static List<String> rejectFour(String word) {
    var id = site.name(word);
    var spec = Site.spec(id);
    spec.putObject("command").put("where", "body.n > 'a'");
    site.rpc().add(spec);
    site.amqp().publish(id, word, "{\"n\": 1}");
    site.amqp().publish(id, word, "{\"n\": 2}");
    site.amqp().publish(id, word, LONG_TEXT);
    site.amqp().publish(id, new Amqp.Message(word, Amqp.PERSISTENT, new byte[] {-1, 0}));
    var all =
        await().until(() -> http.get("/rejected").json(), it -> it.get("rejected").size() == 4);
    spec.putObject("command").put("filter", "n=1");
    site.rpc().add(spec);
    return texts(all.get("rejected"), "/_id");
  }

  @Test
  void theApiShowsBodiesAndTellsEachOutcome() {
    var ids = rejectFour("api");
    var shown = http.get("/rejected?bodies=true").json().get("rejected");
    assertThat(texts(shown, "/body"))
        .containsExactly("{\"n\": 1}", "{\"n\": 2}", LONG_TEXT.substring(0, 4096), "/wA=");
    assertThat(texts(shown, "/format")).containsExactly("text", "text", "text", "base64");
    assertThat(texts(shown, "/truncated")).containsExactly("false", "false", "true", "false");
    assertThat(http.get("/rejected?limit=1").json().get("total").asInt()).isEqualTo(4);
    assertThat(http.get("/rejected?bodies=yes").error()).startsWith("400");

    var dropped = http.post("/rejected/" + ids.get(1) + "/retry", "").json();
    assertThat(dropped.get("outcome").asText()).isEqualTo("filtered");
    var first = http.post("/rejected/retry?limit=2", "").json();
    assertThat(texts(first.get("results"), "/outcome")).containsExactly("stored", "rejected");
    var rest = http.post("/rejected/retry?after=" + first.get("next").asText(), "").json();
    assertThat(texts(rest.get("results"), "/id")).containsExactly(ids.get(3));
    assertThat(rest.get("next").isNull()).isTrue();
    assertThat(texts(http.get("/feeds/api").json().get("messages"), "/body/n"))
        .containsExactly("1");

    var path = "/rejected/" + ids.get(2);
    assertThat(shown.at("/2/reason").asText()).doesNotContain("the filter cannot judge");
    assertThat(http.get(path).json().get("reason").asText()).contains("the filter cannot judge");
    assertThat(http.get(path + "/body").text()).isEqualTo(LONG_TEXT);
    assertThat(http.withKey("only-read").delete(path).status()).isEqualTo(403);
    assertThat(http.delete(path).status()).isEqualTo(200);
    assertThat(http.delete(path).status()).isEqualTo(404);
    assertThat(http.get("/rejected").json().get("total").asInt()).isEqualTo(1);
  }

  @Test
  void theCommandShowsBodiesAndTellsEachOutcome() {
    var ids = rejectFour("cli");
    var shown = site.cli().run("rejected", "--show").ok();
    assertThat(shown.out()).contains("{\"n\": 2}", "/wA=", "all 10001 bytes");
    assertThat(shown.err()).contains("4 rejected in all");
    assertThat(site.cli().run("rejected", "--body", ids.get(2)).ok().out()).isEqualTo(LONG_TEXT);

    var retry = site.cli().run("rejected", "--retry", "--json-output");
    assertThat(retry.exit()).isEqualTo(1);
    var report = JsonNodes.parse(retry.out());
    assertThat(texts(report.get("results"), "/outcome"))
        .containsExactly("stored", "filtered", "rejected", "rejected");
    assertThat(List.of("stored", "filtered", "rejected"))
        .map(kind -> report.get(kind).asInt())
        .containsExactly(1, 1, 2);

    assertThat(site.cli().run("rejected", "--discard").exit()).isEqualTo(2);
    assertThat(site.cli().run("rejected", "--discard", ids.get(2), "mistyped").exit()).isEqualTo(1);
    site.cli().run("rejected", "--discard", ids.get(3)).ok();
    assertThat(texts(http.get("/rejected").json().get("rejected"), "/_id"))
        .containsExactly(ids.get(2));
  }
}
