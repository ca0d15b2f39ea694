package io.amqprelay.e2e.retention;

import static io.amqprelay.e2e.retention.PeriodSite.message;
import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.JsonNodes.texts;
import static java.time.temporal.ChronoUnit.DAYS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.e2e.web.LiveClient;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.proxy.Answer;
import io.amqprelay.harness.proxy.CouchProxy;
import io.amqprelay.harness.proxy.Fault;
import io.amqprelay.harness.proxy.TcpProxy;
import io.amqprelay.store.periods.Period;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RetentionIT {
  @RegisterExtension final Fixture site = new Fixture();
  @AutoClose final PeriodSite periods = new PeriodSite(site);
  private final String posts = site.name("posts");

  private String listen() {
    return site.rpc().add(Site.spec(posts)).get("queue").asText();
  }

  private void publish(int n) {
    site.amqp().publish(posts, Message.of("a", "{\"n\":" + n + "}").withId("id" + n));
  }

  private void awaitCounts(int stored, int repeated) {
    await()
        .until(
            () -> site.rpc().status(posts),
            it -> it.get("stored").asInt() == stored && it.get("repeated").asInt() == repeated);
  }

  private JsonNode status() {
    return site.rpc().status().at("/retention/0");
  }

  private static void awaitTime(Instant time) {
    await().atMost(Duration.ofMinutes(1)).until(() -> Instant.now().isAfter(time));
  }

  @Test
  void aRepeatIsStoredOnceWhicheverDatabaseHasTheFirst() {
    var http = Http.start(site, site.cli());
    String queue = listen();
    try (var live = new LiveClient(http, "/feeds/a/live", null)) {
      publish(0);
      awaitCounts(1, 0);
      periods.retain("20h", "1h");
      await().until(() -> status().path("periods").asInt() > 0);
      publish(0);
      publish(1);
      awaitCounts(2, 1);

      // Far from the first copy, only a redelivery is looked for.
      periods.retain("20h", "3m");
      await().until(() -> status().path("period").asText().equals("3m"));
      var first = periods.documentsInPeriods().get(0);
      String id = first.get("_id").asText();
      var home =
          periods.periods().stream().filter(db -> site.couch().exists(db + "/" + id)).findFirst();
      site.couch().delete(home.orElseThrow() + "/" + id + "?rev=" + first.get("_rev").asText());
      periods.store(message(id, "a", Instant.now().minus(Duration.ofHours(10))));
      site.rpc().call("pause", json("{id: '%s'}", posts));
      await().until(() -> site.amqp().consumers(queue) == 0);
      publish(1);
      site.amqp().onChannel(channel -> channel.basicGet(queue, false));
      site.rpc().call("resume", json("{id: '%s'}", posts));
      publish(2);
      awaitCounts(3, 2);

      assertThat(site.couch().count(site.messageDb())).isEqualTo(1);
      assertThat(periods.documentsInPeriods()).hasSize(2);
      await().until(() -> periods.names().contains(home.orElseThrow() + "-index"));
      await().until(() -> live.numbers().containsAll(List.of(0, 2)));
    }

    var listed = http.get("/databases").json().get("databases");
    assertThat(listed.valueStream().mapToInt(it -> it.get("messages").asInt()).sum()).isEqualTo(3);
    assertThat(listed.get(0).get("expires").isNull()).isTrue();
    assertThat(Instant.parse(listed.at("/1/expires").asText())).isInTheFuture();
    assertThat(texts(site.rpc().call("databases", json("{}")).get("databases"), "/name"))
        .containsAll(texts(listed, "/name"));
    assertThat(site.cli().run("databases").ok().out()).containsPattern("-messages +1 .* never");
    assertThat(http.get("/status").json().get("indexes")).hasSize(1);
    assertThat(http.get("/metrics").text()).contains("amqp_relay_retention_periods{");

    site.editConfig(config -> config.remove("retention"));
    await().until(() -> status().get("keep").isNull());
    publish(2);
    publish(3);
    awaitCounts(4, 3);
    assertThat(site.couch().count(site.messageDb())).isEqualTo(2);
    assertThat(http.get("/feeds/a/count").json().get("count").asInt()).isEqualTo(4);
  }

  @Test
  void onlyThePeriodsThatTheRelayMadeAreDroppedWithTheirIndexes() {
    periods.store(message("plain", "a", Instant.now()));
    periods.retain("8s", "4s");
    Instant sent = Instant.now();
    periods.store(message("own", "a", sent));
    String own = Period.at(sent, Duration.ofSeconds(4)).nameUnder(site.messageDb());
    assertThat(periods.names()).containsExactly(own);
    // On a busy machine, the period would expire before the relay has indexed it.
    site.couch().createDb(own + "-index");
    String foreign = site.messageDb() + "-20200101t000000z-1d";
    site.couch().createDb(foreign);

    try (var proxy = CouchProxy.to("127.0.0.1", site.servers().couchPort());
        Fault nodeAway =
            proxy.script(
                it -> it.method().equals("DELETE") && it.path().contains(own),
                new Answer.WithStatus(202))) {
      var relay =
          site.startRelay(site.cli().withEnv("COUCHDB_URL", site.servers().couchUrl(proxy.port())));
      await().atMost(Duration.ofMinutes(1)).until(() -> !periods.names().contains(own));
      assertThat(Instant.now()).isAfter(sent.plusSeconds(8));
      await().until(() -> !periods.names().contains(own + "-index"));
      assertThat(relay.log()).contains("dropped " + own);
      await().until(() -> status().path("error").asText().startsWith(foreign + " was not made"));

      site.editConfig(config -> config.put("retention", "8d"));
      await().until(() -> status().path("error").asText().startsWith("no period is dropped"));
      periods.retain("8s", "4s");
    }
    assertThat(periods.names()).contains(foreign);
    assertThat(site.couch().count(site.messageDb())).isEqualTo(1);
    assertThat(periods.feeds().count("a")).isZero();
  }

  @Test
  void aShorterKeepWaitsAndARepeatAcrossABoundaryIsDeleted() {
    periods.retain("10d", "40m");
    Instant boundary = Period.at(Instant.now(), Duration.ofMinutes(40)).start();
    periods.store(message("old", "a", boundary.minus(5, DAYS)), message("other", "a", boundary));
    periods.store(message("mx", "a", boundary.minusSeconds(1)));
    String current = Period.at(boundary, Duration.ofMinutes(40)).nameUnder(site.messageDb());
    site.couch().send("POST", current, message("mx", "a", boundary).document().json());
    assertThat(periods.feeds().count("a")).isEqualTo(4);
    periods.retain("1d", "40m");
    site.startRelay();

    await().until(() -> status().has("shorter"));
    String oldest = periods.periods().get(0);
    assertThat(texts(status().at("/shorter/drops"), "")).contains(oldest);
    assertThat(site.cli().run("status").ok().out()).contains("keep 1d takes effect at", oldest);
    await().until(() -> !site.couch().exists(current + "/mx"));
    assertThat(periods.feeds().count("a")).isEqualTo(3);

    periods.retain("10d", "40m");
    await().until(() -> !status().has("shorter"));
    assertThat(periods.feeds().get("old")).isNotNull();
  }

  @Test
  @Tag("slow")
  void aNewLeaderReachesAnOldRepeatThoughNewerPeriodsAreSlowOrFail() {
    var length = Duration.ofSeconds(3);
    periods.retain("10m", "3s");
    Instant boundary = Period.at(Instant.now().minusSeconds(9), length).start();
    periods.store(message("mx", "a", boundary.minusSeconds(1)));
    for (int n = 0; n < 4; n++) {
      periods.store(message("other" + n, "a", boundary.plus(length.multipliedBy(n))));
    }
    String second = Period.at(boundary, length).nameUnder(site.messageDb());
    site.couch().send("POST", second, message("mx", "a", boundary).document().json());
    assertThat(periods.feeds().count("a")).isEqualTo(6);
    String third = Period.at(boundary.plus(length), length).nameUnder(site.messageDb());

    try (var proxy = CouchProxy.to("127.0.0.1", site.servers().couchPort());
        Fault busy =
            proxy.script(
                it -> it.path().endsWith("-3s/_changes"),
                new Answer.Late(Duration.ofMillis(1_200)));
        Fault broken =
            proxy.script(
                it -> it.path().matches("/" + third + "/(_changes|_revs_diff)"),
                Answer.error(500, "error", "a damaged file"))) {
      site.startRelay(site.cli().withEnv("COUCHDB_URL", site.servers().couchUrl(proxy.port())));
      await().atMost(Duration.ofMinutes(1)).until(() -> !site.couch().exists(second + "/mx"));
      assertThat(status().path("error").asText()).contains("a damaged file");
    }
    assertThat(periods.feeds().count("a")).isEqualTo(5);
  }

  @Test
  @Tag("slow")
  void aMessageThatWaitedLongerThanKeepIsStoredInThePresentPeriod() {
    periods.retain("10s", "5s");
    try (var proxy = TcpProxy.to("127.0.0.1", site.servers().couchPort())) {
      site.startRelay(site.cli().withEnv("COUCHDB_URL", site.servers().couchUrl(proxy.port())));
      String queue = listen();
      await().until(() -> site.amqp().consumers(queue) == 1);
      Instant back;
      try (Fault outage = proxy.refuse()) {
        publish(0);
        await().until(() -> site.amqp().depth(queue) == 0);
        awaitTime(Instant.now().plusSeconds(11));
        back = Instant.now();
      }
      awaitCounts(1, 0);

      var stored = periods.documentsInPeriods();
      assertThat(stored).hasSize(1);
      assertThat(Period.timeOf(stored.get(0).get("seq").asLong())).isAfter(back.minusSeconds(10));
      assertThat(Instant.parse(stored.get(0).get("received").asText()))
          .isAfter(back.minusSeconds(10));
      assertThat(periods.feeds().count("a")).isEqualTo(1);
    }
  }
}
