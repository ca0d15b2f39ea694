package io.amqprelay.e2e.events;

import static io.amqprelay.harness.JsonNodes.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Checkout;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Ports;
import java.io.IOException;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The event routes and webhooks of one relay that all tests share, each with events of its own. */
class EventsIT {
  @RegisterExtension static final Fixture site = new Fixture();
  private static Http http;
  private static EventClient events;

  @BeforeAll
  static void start() {
    EventClient.allowCallbacks(site);
    http = Http.start(site, site.cli());
    events = new EventClient(http);
  }

  @Test
  void aPublishedEventIsStoredAndCalledBackFilteredAndSigned() throws Exception {
    try (var callback = new Callback()) {
      var secret = events.subscribe("paid é", "billing", callback.url(), "total>100");
      events.publish("paid é", "{\"total\": 5}");
      events.publish("paid é", "no JSON");
      var id = events.publish("paid é", "{\"total\":  250.0, \"to\": \"José\"}");

      var call = callback.awaitCalls(1).get(0);
      assertThat(call.body()).isEqualTo("{\"total\":  250.0, \"to\": \"José\"}");
      assertThat(call.header("X-Event-Name")).isEqualTo("paid%20%C3%A9");
      call.verify(secret);
      var other = events.subscribe("other", "billing", callback.url(), null);
      assertThatThrownBy(() -> call.verify(other)).hasMessageContaining("No matching signature");
      assertThat(site.awaitFeed("paid é", 3).get(2).at("/properties/message_id").asText())
          .isEqualTo(id);
      assertThat(UUID.fromString(id).version()).isEqualTo(7);
      assertThat(callback.calls()).hasSize(1);
      assertThat(site.logs() + http.get("/subscriptions").text()).doesNotContain(secret);
    }
  }

  @Test
  void aListAReplayAndAnExportCountWhatTheirConditionCouldNotJudge() throws Exception {
    events.publish("mixed", "{\"total\": 250}");
    events.publish("mixed", "{\"total\": \"250\"}");
    site.awaitFeed("mixed", 2);
    var where = "where=body.total%3E100";

    var list = http.get("/events/list/mixed?" + where).json();
    var replay = http.post("/events/replay/multiple/mixed?" + where, "").json();
    var export =
        Http.CLIENT.send(
            http.request("/messages/export?feed=mixed&" + where).build(), BodyHandlers.ofString());

    assertThat(list.get("events")).hasSize(1);
    assertThat(list.path("unjudged").asInt()).isEqualTo(1);
    assertThat(replay.path("replayed").asInt()).isEqualTo(1);
    assertThat(replay.path("unjudged").asInt()).isEqualTo(1);
    assertThat(export.body()).hasLineCount(1);
    assertThat(export.headers().firstValue("X-Unjudged")).hasValue("1");
    assertThat(http.get("/events/list/mixed").json().has("unjudged")).isFalse();
  }

  @Test
  void aListCountsTheEventsOnWhichAWhereIsTooCostly() {
    for (int n = 0; n < 4; n++) {
      events.publish("costly", "a".repeat(50_000));
    }
    site.awaitFeed("costly", 4);

    int unjudged = 0;
    for (String before = ""; before != null; ) {
      var list = http.get("/events/list/costly?where=body.contains(body)" + before).json();
      assertThat(list.get("events")).isEmpty();
      unjudged += list.path("unjudged").asInt();
      before = list.get("next").isNull() ? null : "&before=" + list.get("next").asText();
    }

    assertThat(unjudged).isEqualTo(4);
  }

  @Test
  void aSubscriptionsWhereSeesTheStoredDocumentsFieldsOnAReplayToo() throws Exception {
    try (var callback = new Callback()) {
      var request =
          JsonNodes.MAPPER.createObjectNode().put("server-id", "a").put("callback", callback.url());
      var mistake = http.post("/subscribe/judged", request.put("where", "total > 1").toString());
      assertThat(mistake.text()).contains("where: at position 1,");
      request.put(
          "where", "properties.headers.tenant == 'a' && listener == 'events' && body.n > 1");
      assertThat(http.post("/subscribe/judged", request.toString()).status()).isEqualTo(201);
      var tenant = Amqp.PERSISTENT.builder().headers(Map.of("tenant", "a")).build();
      events.publish("judged", "{\"n\": 3}");
      for (var body : List.of("{\"n\": 1}", "{\"n\": \"4\"}", "{\"n\":2}")) {
        site.amqp()
            .publish(
                site.eventExchange(), new Amqp.Message("judged", tenant, body.getBytes(UTF_8)));
      }
      callback.awaitCalls(1);
      await().until(() -> http.get("/rejected").text().contains("where cannot judge"));
      var rejected =
          http.get("/rejected")
              .json()
              .get("rejected")
              .valueStream()
              .filter(it -> it.get("routing_key").asText().equals("judged"))
              .findFirst()
              .orElseThrow();
      site.couch()
          .delete(
              "%s-rejected/%s?rev=%s"
                  .formatted(
                      site.messageDb(),
                      rejected.get("_id").asText(),
                      rejected.get("_rev").asText()));
      site.awaitFeed("judged", 4);

      var replayed = http.post("/events/replay/multiple/judged?where=body.n%3E0", "");

      assertThat(replayed.json().get("replayed").asInt()).isEqualTo(3);
      assertThat(callback.awaitCalls(2))
          .map(call -> call.body())
          .containsExactly("{\"n\":2}", "{\"n\":2}");
    }
  }

  @Test
  void aWholeMessageCarriesItsKeyWhichGoesNoFurther() {
    var message =
        "{\"topic\": \"whole\", \"key\": \"%s\", \"data\": {\"n\": 1}, \"plugin\": {\"a\": 2}}";
    var keyless = http.withKey(null);
    assertThat(keyless.post("/publish", message.formatted("wrong")).status()).isEqualTo(401);
    assertThat(keyless.post("/publish", message.formatted("only-read")).status()).isEqualTo(403);
    assertThat(keyless.post("/publish", "\ufeff" + message.formatted("only-publish")).status())
        .isEqualTo(202);

    var stored = site.awaitFeed("whole", 1);
    assertThat(stored).hasSize(1);
    assertThat(stored.get(0).get("body")).isEqualTo(json("{n: 1}"));
    assertThat(stored.get(0).at("/properties/headers/plugin").asText()).isEqualTo("{\"a\":2}");
    assertThat(stored.toString()).doesNotContain("only-publish");
  }

  @Test
  void anIdempotencyKeyStoresAnEventOnce() {
    assertThat(events.publishWithId("once", "k1", "a").json().get("id").asText()).isEqualTo("k1");
    events.publishWithId("once", "k1", "a").json();
    events.publish("once", "b");
    await()
        .untilAsserted(
            () ->
                assertThat(JsonNodes.texts(site.awaitFeed("once", 2), "/body"))
                    .containsExactly("a", "b"));
  }

  @Test
  void listsByPageFilterAndCursorAndLeavesOutOtherListenersMessages() {
    site.amqp().publish(site.listen("posts"), "listed", "{\"n\": 99}");
    site.awaitFeed("listed", 1);
    for (int n = 1; n <= 5; n++) {
      events.publish("listed", "{\"n\": " + n + "}");
    }
    site.awaitFeed("listed", 6);

    assertThat(listed("")).containsExactly("5", "4", "3", "2", "1");
    assertThat(listed("/2")).containsExactly("5", "4");
    assertThat(listed("/2/2")).containsExactly("3", "2");
    assertThat(listed("?limit=2&page=3")).containsExactly("1");
    assertThat(listed("/2/9/listed")).isEmpty();
    assertThat(listed("/2/2/listed/" + EventClient.escape("n>1&n<5"))).containsExactly("2");
    assertThat(listed("?filter=" + EventClient.escape("{\"date-end\": \"2001-01-01\"}"))).isEmpty();
    var next = http.get("/events/list/listed/3").json().get("next").asText();
    assertThat(listed("?before=" + next)).containsExactly("2", "1");
  }

  private static List<String> listed(String rest) {
    return JsonNodes.texts(http.get("/events/list/listed" + rest).json().get("events"), "/body/n");
  }

  @Test
  void aReplayReachesThoseWhoMatchNowUnderNewIdsAndStoresNothing() throws Exception {
    var first = events.publish("again", "{\"n\":1}");
    events.publish("again", "{\"n\":2}");
    events.publish("again", "{\"n\":3.00000000000000000001}");
    events.publish("again", "{\"n\":4}");
    var stored = site.awaitFeed("again", 4);
    try (var callback = new Callback()) {
      var secret = events.subscribe("again", "late", callback.url(), "n!=2");

      http.post("/events/reply/single/" + first, "").json();
      http.post(
              "/events/replay/single/" + EventClient.escape(stored.get(0).get("_id").asText()), "")
          .json();
      var some = http.post("/events/reply/multiple/again/n%3E1/2", "").json();
      assertThat(some.get("replayed").asInt()).isEqualTo(2);
      callback.awaitCalls(3);
      assertThat(callback.bodies())
          .containsExactlyInAnyOrder("{\"n\":1}", "{\"n\":1}", "{\"n\":3.00000000000000000001}");

      var rest = http.post("/events/replay/multiple/again?after=" + some.get("next").asText(), "");
      assertThat(rest.json()).isEqualTo(json("{replayed: 1, next: null}"));
      var calls = callback.awaitCalls(4);
      assertThat(calls).extracting(Callback.Call::id).hasSize(4).doesNotHaveDuplicates();
      calls.get(3).verify(secret);
      assertThat(site.awaitFeed("again", 4)).hasSize(4);
    }
  }

  @Test
  void aLargeEventIsDeliveredAndReplayedWhole() {
    var body = "0123456789".repeat(500_000);
    try (var callback = new Callback()) {
      events.subscribe("large", "s", callback.url(), null);
      var id = events.publish("large", body);
      site.awaitFeed("large", 1);
      http.post("/events/replay/single/" + id, "").json();
      assertThat(callback.awaitCalls(2))
          .extracting(call -> call.body().equals(body))
          .containsOnly(true);
    }
  }

  @Test
  void anIdThatNamesSeveralEventsOrNoneIsNotReplayed() {
    events.publishWithId("reused", "twice", "a").json();
    events.publishWithId("reused", "twice", "b").json();
    site.awaitFeed("reused", 2);
    assertThat(http.post("/events/replay/single/twice", "").error()).startsWith("409 several");
    assertThat(http.post("/events/replay/single/_all_docs", "").error()).startsWith("404");
  }

  @Test
  void aSilentSubscriberDelaysNoOther() {
    try (var silent = new Callback(Ports.free(), Map.of(), call -> Callback.SILENCE);
        var healthy = new Callback()) {
      events.subscribe("busy", "silent", silent.url(), null);
      events.subscribe("busy", "healthy", healthy.url(), null);
      site.amqp().publish(site.eventExchange(), 100, n -> Amqp.Message.of("busy", "" + n));

      healthy.awaitCalls(100);
      assertThat(healthy.bodies()).doesNotHaveDuplicates();
      // It is still on its first calls: none has timed out to make room for another.
      assertThat(silent.awaitCalls(16)).hasSize(16);
      http.delete("/unsubscribe/busy/silent").json();
    }
  }

  @Test
  void aRetryKeepsItsIdHonoursRetryAfterAndFollowsNoRedirect() {
    var attempts = new AtomicInteger();
    try (var elsewhere = new Callback();
        var callback =
            new Callback(
                Ports.free(),
                Map.of("Retry-After", "3", "Location", elsewhere.url()),
                call -> attempts.getAndIncrement() == 0 ? 307 : 200)) {
      events.subscribe("retried", "s", callback.url(), null);
      site.amqp().publish(site.eventExchange(), "retried", "x");

      var calls = callback.awaitCalls(2);
      assertThat(calls.get(1).id()).isEqualTo(calls.get(0).id());
      assertThat(calls.get(1).at()).isAfter(calls.get(0).at().plusMillis(2_990));
      assertThat(events.awaitFailure("retried")).contains("307");
      assertThat(elsewhere.calls()).isEmpty();
    }
  }

  @Test
  void statusAndMetricsShowSubscriptionsAndTheLastFailure() throws IOException {
    try (var callback = new Callback(Ports.free(), Map.of(), call -> 418)) {
      events.subscribe("watched", "teapot", callback.url(), null);
      events.publish("watched", "x");
      var failure =
          await()
              .until(
                  () -> EventClient.gateway(http.get("/status").json(), "http").at("/failures/0"),
                  latest -> latest.path("subscriber").asText().equals("teapot"));
      int all = http.get("/subscriptions").json().get("subscriptions").size();

      assertThat(site.cli().run("status").out())
          .containsPattern("http +running +0 +" + all + " .*published")
          .containsPattern("http +watched +teapot +20\\S+Z +the callback answered 418");
      var metrics = http.unchecked(http.request("/metrics")).text();
      assertThat(metric(metrics, "state", ",state=\"running\"")).isEqualTo(1);
      assertThat(metric(metrics, "clients", "")).isZero();
      assertThat(metric(metrics, "events_total", ",outcome=\"retried\"")).isPositive();
      assertThat(metric(metrics, "subscriptions", "")).isEqualTo(all);
      assertThat(metric(metrics, "last_failure_seconds", ""))
          .isEqualTo((double) Instant.parse(failure.get("at").asText()).getEpochSecond());
      assertThat(metrics).doesNotContain("teapot", "watched");
      http.delete("/unsubscribe/watched/teapot").json();
    }
  }

  /** A series of the gateway {@code http}, which the manual must name. */
  private static double metric(String metrics, String name, String labels) throws IOException {
    assertThat(Files.readString(Checkout.root().resolve("docs/operations.md")))
        .contains("`gateway_" + name + "`");
    var series = "amqp_relay_gateway_%s{gateway=\"http\"%s} ".formatted(name, labels);
    assertThat(metrics).contains(series);
    return Double.parseDouble(metrics.split(Pattern.quote(series), -1)[1].split("\n", -1)[0]);
  }

  @Test
  void afterADayOfFailuresAnEventIsRejectedWithTheReason() {
    try (var callback = new Callback(Ports.free(), Map.of(), call -> 500)) {
      events.subscribe("hopeless", "s", callback.url(), null);
      long yesterday = Instant.now().minus(Duration.ofHours(24)).toEpochMilli();
      // What the broker would hand back after the last wait of the day.
      Map<String, Object> headers =
          Map.of(
              "x-relay-id", "old",
              "x-relay-received", yesterday,
              "x-relay-since", yesterday,
              "x-relay-failures", 295,
              "x-relay-due", yesterday);
      var properties = Amqp.PERSISTENT.builder().headers(headers).build();
      site.amqp()
          .publish(
              "amqp-relay:kept.due",
              new Amqp.Message(
                  "300." + EventClient.token(site, "hopeless"),
                  properties,
                  "late".getBytes(UTF_8)));

      var db = site.messageDb() + "-rejected";
      await().ignoreExceptions().until(() -> site.couch().count(db) == 1);
      var rejected = site.couch().documents(db).get(0);
      assertThat(rejected.get("reason").asText()).contains("to s for hopeless", "24 h", "500");
      assertThat(site.couch().bytes(db + "/" + rejected.get("_id").asText() + "/body"))
          .asString(UTF_8)
          .isEqualTo("late");
      var retry = site.cli().run("rejected", "--retry");
      assertThat(retry.out() + retry.err()).contains("replay");
      assertThat(site.couch().count(db)).isEqualTo(1);
    }
  }

  @Test
  void subscribingAgainReplacesAndUnsubscribingLeavesNoQueue() throws Exception {
    try (var old = new Callback();
        var current = new Callback()) {
      events.subscribe("one", "mover", old.url(), null);
      var secret = events.subscribe("one", "mover", current.url() + "?token=t", null);
      events.subscribe("two", "mover", current.url(), null);
      events.subscribe("three", "mover", current.url(), null);
      events.publish("one", "x");
      current.awaitCalls(1).get(0).verify(secret);
      assertThat(old.calls()).isEmpty();
      assertThat(JsonNodes.texts(events.subscriptions("one"), "/callback"))
          .containsExactly(current.url());

      var queue = EventClient.queue(site, "one");
      assertThat(site.amqp().queueExists(queue)).isTrue();
      assertThat(http.post("/unsubscribe/one/mover", "").json())
          .isEqualTo(json("{unsubscribed: 1}"));
      assertThat(http.delete("/unsubscribe/one/mover").json()).isEqualTo(json("{unsubscribed: 0}"));
      assertThat(http.delete("/unsubscribe/all/mover").json()).isEqualTo(json("{unsubscribed: 2}"));
      await().until(() -> !site.amqp().queueExists(queue));
    }
  }

  @Test
  void aCallbackThatAnswers410IsDisabledUntilItSubscribesAgain() {
    var status = new AtomicInteger(410);
    try (var callback = new Callback(Ports.free(), Map.of(), call -> status.get())) {
      events.subscribe("gone", "s", callback.url(), null);
      int skipped = skipped();
      events.publish("gone", "first");
      assertThat(events.awaitFailure("gone"))
          .isEqualTo("the callback answered 410; disabled until it subscribes again");
      assertThat(events.subscriptions("gone").get(0).get("disabled").asBoolean()).isTrue();
      await().until(() -> skipped() >= skipped + 1);
      status.set(204);
      var missed = events.publish("gone", "missed");
      await().until(() -> skipped() >= skipped + 2);

      events.subscribe("gone", "s", callback.url(), null);
      assertThat(events.subscriptions("gone").get(0).get("disabled").asBoolean()).isFalse();
      events.publish("gone", "new");
      callback.awaitCalls(2);
      site.awaitFeed("gone", 3);
      http.post("/events/replay/single/" + missed, "").json();
      callback.awaitCalls(3);
      assertThat(callback.bodies()).containsExactly("first", "new", "missed");
    }
  }

  private static int skipped() {
    return EventClient.gateway(http.get("/status").json(), "http").at("/counts/skipped").asInt();
  }

  @ParameterizedTest
  @CsvSource({"order.*, true", "order*, true", "order.#, true", "'#', true", "'#general', false"})
  void subscribingToWhatLooksLikeAPatternSaysThatNamesAreLiteral(String name, boolean warns) {
    try (var callback = new Callback()) {
      var answer = events.trySubscribe(name, "patterns", callback.url(), null).json();
      assertThat(answer.at("/warnings/0").asText().startsWith("names are literal"))
          .isEqualTo(warns);
      http.delete("/unsubscribe/all/patterns").json();
    }
  }

  @Test
  void subscribingWithAMistakenFilterSaysSo() {
    try (var callback = new Callback()) {
      var answer = events.trySubscribe("typo", "typos", callback.url(), "body.kind=post").json();
      assertThat(answer.at("/warnings/0").asText()).contains("leave out \"body.\"");
      http.delete("/unsubscribe/all/typos").json();
    }
  }

  @Test
  void wildcardsInANameMatchOnlyThemselves() {
    var name = "w" + ".*.#".repeat(60);
    try (var callback = new Callback()) {
      events.subscribe(name, "s", callback.url(), null);
      events.publish("w" + ".a.b".repeat(60), "no");
      events.publish(name, "yes");
      callback.awaitCalls(1);
      assertThat(callback.bodies()).containsExactly("yes");
    }
  }

  @Test
  void aCallbackToAnUnlistedHostIsRefused() {
    try (var callback = new Callback()) {
      var url = callback.url().replace("127.0.0.1", "localhost");
      assertThat(events.trySubscribe("unlisted", "s", url, null).error())
          .startsWith("403")
          .contains("callback-hosts");
      assertThat(events.subscriptions("unlisted")).isEmpty();
    }
  }

  @Test
  void badInputIsRefusedWithItsCause() {
    try (var callback = new Callback()) {
      var url = callback.url();
      assertThat(events.trySubscribe("bad", "s", url.replace("http", "ftp"), null).error())
          .startsWith("400 callback");
      assertThat(events.trySubscribe("bad", "s", url, "a=(").error()).startsWith("400 filter");
      assertThat(events.trySubscribe("bad", null, url, null).error()).startsWith("400 server-id");
      assertThat(events.trySubscribe("bad", "s".repeat(256), url, null).error())
          .startsWith("400 server-id");
    }
    assertThat(http.post("/subscribe/bad", "{").error()).startsWith("400 not valid JSON");
    assertThat(http.delete("/unsubscribe/bad/" + "s".repeat(256)).error())
        .startsWith("400")
        .contains("255");
    assertThat(http.post("/publish/" + "e".repeat(256), "x").error())
        .startsWith("400")
        .contains("255");
    assertThat(http.post("/publish", "{\"topic\": \"bad\"}").error()).startsWith("400 data");
    assertThat(http.get("/events/list/bad/0").error()).startsWith("400 limit");
    assertThat(http.get("/events/list/bad/1/x").error()).startsWith("400 page");
    assertThat(http.get("/events/list/bad/1/1/other").error()).startsWith("400").contains("again");
    assertThat(http.get("/events/list/bad?before=x").error()).startsWith("400").contains("cursor");
    assertThat(http.post("/events/replay/multiple/bad?filter=a&b", "").error()).startsWith("400 b");
    assertThat(events.subscriptions("bad")).isEmpty();
  }
}
