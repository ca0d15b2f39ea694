package io.amqprelay.e2e.web;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.JsonNodes.texts;
import static io.amqprelay.harness.PlainCouchClient.escape;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.Site;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FeedsIT {
  private static final List<String> ODD_NAMES =
      List.of("", "..", "a/b c+d", "100%", "José", "\"x\",{}");

  @RegisterExtension static final Fixture site = new Fixture();
  private static Http http;
  private static String posts;

  @BeforeAll
  static void fill() {
    site.editConfig(
        config -> config.putArray("allowed-dbs").add(site.name("other")).add(site.name("unused")));
    http = Http.start(site, site.cli()).withKey("only-read");
    posts = site.listen("posts");
    SampleMessages.publish(site, posts, "counted", 0, 25);
    ODD_NAMES.forEach(name -> SampleMessages.publish(site, posts, name, 0, 1));
    site.awaitStored(25 + ODD_NAMES.size());
  }

  @Test
  void aFeedGivesItsLastTenAndItsCursorsReachEveryMessageOnce() {
    assertThat(numbers(http.get("/feeds/counted").json())).hasSize(10).startsWith(24);

    assertThat(all("/feeds/counted?limit=7", "before", "messages", "/body/n"))
        .isEqualTo(IntStream.range(0, 25).mapToObj(n -> String.valueOf(24 - n)).toList());
  }

  @Test
  void aFilterAndDatesNarrowAFeed() {
    var filtered = "/feeds/counted?limit=2&filter=" + escape("n>3&n<9");
    assertThat(all(filtered, "before", "messages", "/body/n"))
        .containsExactly("8", "7", "6", "5", "4");
    assertThat(numbers(http.get("/feeds/counted?since=2020-01-01").json())).hasSize(10);
    assertThat(numbers(http.get("/feeds/counted?until=2020-01-01").json())).isEmpty();
    assertThat(numbers(http.get("/feeds/counted?since=2200-01-01T00:00:00Z").json())).isEmpty();
  }

  @Test
  void everyFeedIsListedOnceAndCanBeReadWhateverItsName() {
    assertThat(all("/feeds?limit=1", "after", "feeds", "/feed"))
        .containsAll(ODD_NAMES)
        .doesNotHaveDuplicates();
    assertThat(http.get("/feeds").json().get("feeds"))
        .contains(json("{feed: 'counted', count: 25}"));
    for (var name : ODD_NAMES) {
      var path = name.matches("\\.*") ? "/feeds/-?feed=" + name : "/feeds/" + escape(name);
      assertThat(texts(http.get(path).json().get("messages"), "/feed")).containsExactly(name);
    }
    assertThat(http.get("/feeds/nobody").json()).isEqualTo(json("{messages: [], next: null}"));
  }

  @ParameterizedTest
  @CsvSource({
    "/feeds?limit=0, limit",
    "/feeds?after=*, after",
    "/feeds/counted?limit=1001, limit",
    "/feeds/counted?limit=ten, limit",
    "/feeds/counted?before=nonsense, before",
    "/feeds/counted?since=lately, since",
    "/feeds/counted?until=2026-02-30, until",
    "/feeds/counted?filter=a%5B, filter",
    "/feeds/counted?filter=a&b, b",
    "/feeds/counted/live?filter=a%3D(, filter",
    "/rejected?limit=-1, limit"
  })
  void badInputGets400ThatNamesTheParameter(String path, String parameter) {
    assertThat(http.get(path).error()).startsWith("400 " + parameter + ": ");
  }

  @Test
  void onlyTheMessageDatabaseAndTheAllowedOnesCanBeRead() {
    var routed = site.name("routed");
    site.rpc().add(Site.spec(routed).set("command", json("{db: '%s'}", site.name("other"))));
    SampleMessages.publish(site, routed, "elsewhere", 7, 8);

    await()
        .until(
            () -> numbers(http.get("/feeds/elsewhere?db=" + site.name("other")).json()),
            List.of(7)::equals);
    assertThat(numbers(http.get("/feeds/elsewhere?db=" + site.messageDb()).json())).isEmpty();
    assertThat(http.get("/feeds?db=" + site.name("unused")).json().get("feeds")).isEmpty();
    for (var route : List.of("/feeds", "/feeds/x", "/feeds/x/live")) {
      assertThat(http.get(route + "?db=_users").error()).startsWith("400 db: ").contains("allowed");
      assertThat(http.get(route + "?db=" + site.configDb()).error()).startsWith("400 db: ");
    }
  }

  @Test
  void aStreamGivesItsFeedsNewMessagesThatMatch() {
    SampleMessages.publish(site, posts, "tailed", 100, 101);
    site.awaitFeed("tailed", 1);

    try (var live = new LiveClient(http, "/feeds/tailed/live?filter=n%3E2", null)) {
      SampleMessages.publish(site, posts, "tailed.not", 50, 51);
      SampleMessages.publish(site, posts, "tailed", 0, 6);

      await().untilAsserted(() -> assertThat(live.numbers()).containsExactlyInAnyOrder(3, 4, 5));
    }
  }

  @Test
  void aStreamResumesWithNoGapAfterWhicheverEventWasTheLast() {
    var all = IntStream.range(0, 300).boxed().toList();
    var path = "/feeds/resumed/live";
    List<LiveClient.Event> seen;
    String start;
    try (var live = new LiveClient(http, path, null)) {
      start = live.lastId();
      SampleMessages.publish(site, posts, "resumed", 0, 200);
      await().until(() -> live.events.size() >= 200);
      seen = List.copyOf(live.events);
    }
    SampleMessages.publish(site, posts, "resumed", 200, 300);
    site.awaitFeed("resumed", 300);

    for (int cut : new int[] {0, 1, 77, 200}) {
      var before = seen.subList(0, cut).stream().map(e -> e.message().at("/body/n").asInt());
      var missing = new ArrayList<>(all);
      missing.removeAll(before.toList());
      try (var live = new LiveClient(http, path, cut == 0 ? start : seen.get(cut - 1).lastId())) {
        await().untilAsserted(() -> assertThat(live.numbers()).containsAll(missing));
      }
    }
  }

  @Test
  void aStreamRefusesAnIdThatItNeverGave() {
    for (var id : List.of("nonsense", "12-nonsense")) {
      var request = http.request("/feeds/counted/live").header("Last-Event-ID", id);

      assertThat(http.send(request).error()).startsWith("400 Last-Event-ID: ");
    }
  }

  @Test
  void aStreamOfASelectionGivesEachOfItsMessagesOnce() {
    var path = "/messages/live?feed=one&feed=many.a&match=many.*&where=" + escape("body.n != 2");
    try (var live = new LiveClient(http, path, null)) {
      var feeds = List.of("many.a.b", "many.a", "many.b", "many.c", "other", "one");
      for (int n = 0; n < feeds.size(); n++) {
        SampleMessages.publish(site, posts, feeds.get(n), n, n + 1);
      }

      await().untilAsserted(() -> assertThat(live.numbers()).containsExactlyInAnyOrder(1, 3, 5));
    }
  }

  @Test
  void aRejectedMessageIsListedAndRetriedAndLeavesOnlyOnceItIsStored() {
    SampleMessages.forbidBadPosts(site);
    site.amqp().publish(posts, "refused", "{\"bad\": 1}");
    site.amqp().publish(posts, "refused", "{\"bad\": 2}");
    var ids =
        await()
            .until(
                () -> all("/rejected?limit=1", "after", "rejected", "/_id"),
                found -> found.size() == 2);
    var admin = http.withKey("only-admin");
    var retry = "/rejected/" + escape(ids.get(0)) + "/retry";

    assertThat(http.get("/rejected").json().at("/rejected/0/reason").asText())
        .contains(SampleMessages.REFUSAL);
    assertThat(admin.post(retry, "").error()).startsWith("409").contains(SampleMessages.REFUSAL);
    SampleMessages.allowBadPosts(site);
    assertThat(admin.post(retry, "").status()).isEqualTo(200);

    assertThat(http.get("/feeds/refused").json().get("messages")).hasSize(1);
    assertThat(all("/rejected?", "after", "rejected", "/_id")).containsExactly(ids.get(1));
    assertThat(admin.post(retry, "").status()).isEqualTo(404);
    assertThat(admin.post("/rejected/_all_docs/retry", "").status()).isEqualTo(404);
  }

  private static List<Integer> numbers(JsonNode page) {
    return texts(page.get("messages"), "/body/n").stream().map(Integer::valueOf).toList();
  }

  /** The value at a pointer in each item of each page. */
  private static List<String> all(String path, String cursor, String member, String pointer) {
    var page = http.get(path).json();
    var found = new ArrayList<>(texts(page.get(member), pointer));
    while (!page.get("next").isNull()) {
      page = http.get(path + "&" + cursor + "=" + escape(page.get("next").asText())).json();
      found.addAll(texts(page.get(member), pointer));
      assertThat(found).hasSizeLessThan(100);
    }
    return found;
  }
}
