package io.amqprelay.e2e.deadletters;

import static io.amqprelay.harness.JsonNodes.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Rpc;
import io.amqprelay.harness.Site;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What is recorded and counted, and what an erasure leaves of it. */
class HistoryIT {
  private static final String USER = System.getProperty("user.name") + "@";

  @RegisterExtension static final Fixture site = new Fixture();

  private static Operators operators;
  private static Http ada;

  @BeforeAll
  static void startRelay() {
    operators = Operators.start(site);
    ada = operators.ada();
  }

  @Test
  void aChangeOfListenersOrConfigIsRecordedWithWhoMadeIt() {
    String id = site.name("posts");
    ada.post("/rpc", Rpc.request("add", Site.spec(id)).toString()).json();
    site.cli().run("pause", id).ok();
    site.rpc().remove(id);
    site.editConfig(config -> config.withArrayProperty("allowed-dbs").add(site.name("more")));

    await()
        .untilAsserted(
            () ->
                assertThat(operators.history())
                    .anyMatch(it -> it.matches("unknown config 1: .*allowed-dbs.*")));
    assertThat(operators.history())
        .filteredOn(it -> it.endsWith(id))
        .extracting(it -> it.replaceFirst("@\\S+", "@"))
        .containsExactly(
            "an AMQP client listeners 1: removed " + id,
            USER + " listeners 1: paused " + id,
            "ada listeners 1: added " + id);
  }

  @Test
  void anErasedPersonIsInNoRecordAndNoState() {
    String person = "grace@example.org";
    String queue =
        operators.failIn("erased", "{\"to\": \"" + person + "\"}", "{\"to\": \"other\"}");
    String hers = operators.list(queue).get(1).get("_id").asText();
    ada.post(
            "/dead-letters/" + hers + "/retry", json("{body: {to: '%s', n: 1}}", person).toString())
        .json();
    ada.post(
            "/dead-letters/dismiss",
            json("{origin: '%s', note: 'as for %s'}", queue, person).toString())
        .json();
    ada.post("/messages/republish", json("{value: '%s', to_queue: '%s'}", person, queue).toString())
        .json();
    assertThat(ada.unchecked(ada.request("/messages/export?value=" + person)).text())
        .contains(person);
    assertThat(site.couch().documents(site.messageDb() + "-states").toString()).contains(person);

    site.cli().run("erase", "--value", person, "--yes").ok();

    assertThat(operators.counts(queue)).isEqualTo("0 open, 0 retried, 1 dismissed");
    for (String db : List.of(site.configDb(), site.messageDb() + "-states")) {
      assertThat(site.couch().documents(db).toString()).doesNotContain("grace", hers);
    }
    JsonNode records =
        site.cli().run("history", "--limit=5", "--json-output").json().get("history");
    assertThat(JsonNodes.texts(records, "/action"))
        .containsExactly("erase", "export", "republish", "dismiss", "edit");
    assertThat(JsonNodes.texts(records, "/count")).containsOnly("1");
    assertThat(records.at("/0/by").asText()).startsWith(USER);
    assertThat(records.at("/0/what").asText()).isEqualTo("in " + site.messageDb() + ", by value");
    assertThat(records.at("/1/by").asText()).isEqualTo("ada");
  }

  @Test
  void theMetricsCountTheOpenOnesAndThoseThatWillSoonExpire() {
    String db = site.name("kept");
    site.editConfig(
        config -> {
          config.withArrayProperty("allowed-dbs").add(db);
          config.set("retention", json("{'%s': {keep: '30d'}}", db));
          config
              .withArrayProperty("listen")
              .add(Site.spec(db).set("command", json("{db: '%s', 'dead-letters': true}", db)));
        });
    site.cli()
        .runWithInput(
            (received("old", 29) + "\n" + received("new", 1) + "\n").getBytes(UTF_8),
            "import",
            "--db",
            db,
            "-")
        .ok();
    awaitMetrics(db, 2, 1);

    ada.post("/dead-letters/dismiss?id=old&db=" + db, "").json();

    awaitMetrics(db, 1, 0);
  }

  private static JsonNode received(String id, int daysAgo) {
    Instant at = Instant.now().minus(Duration.ofDays(daysAgo));
    return json(
        "{_id: '%s', v: 2, feed: 'dead.q', seq: %d, received: '%s', listener: 'l', routing_key: 'k', format: 'text', body: 'x',"
            + " failure: {origin: 'q', queue: 'q', reason: 'rejected', attempt: 1}}",
        id, at.toEpochMilli() * 1_000, at);
  }

  private static void awaitMetrics(String db, int open, int expiring) {
    String line = "(?m)^amqp_relay_dead_letters_%s\\{.*\"%s\".*} %d(\\.0)?$";
    await()
        .untilAsserted(
            () ->
                assertThat(ada.get("/metrics").text())
                    .containsPattern(line.formatted("open", db, open))
                    .containsPattern(line.formatted("expiring", db, expiring)));
  }
}
