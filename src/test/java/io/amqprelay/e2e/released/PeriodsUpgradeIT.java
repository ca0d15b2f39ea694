package io.amqprelay.e2e.released;

import static io.amqprelay.e2e.released.PeriodsFixtureRecorder.FOLDER;
import static io.amqprelay.e2e.released.PeriodsFixtureRecorder.ORDERS;
import static io.amqprelay.e2e.released.PeriodsFixtureRecorder.PAUSED;
import static io.amqprelay.e2e.released.PeriodsFixtureRecorder.PREFIX;
import static io.amqprelay.harness.JsonNodes.texts;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.ServerPair;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * A relay opens what f9b9e6e left: periods, their indexes, a paused listener and an export. The
 * tests that store messages run last.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class PeriodsUpgradeIT {
  @RegisterExtension static final Fixture site = new Fixture(ServerPair.shared(), PREFIX);

  private static final List<JsonNode> MESSAGES = new ArrayList<>();
  private static final List<String> MESSAGE_DATABASES = new ArrayList<>();
  private static Http http;

  @BeforeAll
  static void restoreAndStart() throws IOException {
    try (var files = Files.list(FOLDER.resolve("databases"))) {
      files.forEach(file -> restore(file.getFileName().toString().replace(".json", "")));
    }
    MESSAGES.sort(Comparator.comparing(it -> it.get("seq").asLong()));
    JsonNode broker = ReleasedFixtures.read("f9b9e6e/broker");
    // RabbitMQ exports the binding of the leader's transient exchange, but not that exchange.
    broker
        .withArrayProperty("bindings")
        .removeIf(it -> it.get("source").asText().startsWith("amqp-relay:lead:"));
    ReleasedFixtures.declare(site.amqp(), broker);
    site.amqp().publish(PAUSED, "waited", "through the upgrade");

    http = Http.start(site, site.cli());
    site.rpc().awaitRelays(1);
  }

  @Test
  @Order(1)
  void readsGiveTheReleasesAnswersBeforeAndAfterTheIndexIsReady() {
    assertReadsAsReleased();

    await()
        .atMost(Duration.ofMinutes(2))
        .untilAsserted(
            () ->
                assertThat(texts(http.get("/status").json().get("indexes"), "/state"))
                    .isNotEmpty()
                    .containsOnly("ready"));

    assertReadsAsReleased();
    assertThat(http.get("/status").json().get("problems")).isEmpty();
  }

  @Test
  @Order(2)
  void everyMessageOfEveryPeriodIsExportedWhole() {
    assertThat(MESSAGE_DATABASES).hasSize(4);
    assertThat(site.cli().run("databases").ok().out()).contains(MESSAGE_DATABASES);
    assertThat(parseLines(site.cli().run("export").ok().out())).hasSize(1_015).isEqualTo(MESSAGES);
  }

  @Test
  @Order(3)
  void theReleasesExportIsImportedWhole() throws IOException {
    var file = FOLDER.resolve("export.ndjson");
    String copy = site.name("copy");

    site.cli().run("import", file.toString(), "--db", copy).ok();

    assertThat(parseLines(site.cli().run("export", "--db", copy).ok().out()))
        .hasSize(5)
        .isEqualTo(parseLines(Files.readString(file)));
    assertThat(site.cli().run("import", file.toString()).ok().err())
        .contains("stored 0 messages", "there already: 5");
  }

  @Test
  void aPausedListenerStaysPausedUntilItIsResumed() {
    await()
        .until(
            () -> site.rpc().status(PAUSED),
            it -> it.path("state").asText().equals("paused") && it.path("backlog").asInt() == 1);

    site.cli().run("resume", PAUSED).ok();

    await()
        .untilAsserted(
            () ->
                assertThat(texts(http.get("/feeds/waited").json().get("messages"), "/body"))
                    .containsExactly("through the upgrade"));
  }

  @Test
  void aNewMessageJoinsTheOldOnesOfItsFeed() {
    site.amqp().publish(ORDERS, Amqp.Message.of("orders.sent", "new"));

    await()
        .untilAsserted(
            () ->
                assertThat(
                        texts(http.get("/messages?match=*.sent").json().get("messages"), "/body"))
                    .containsExactly("new", "0"));
  }

  private static void assertReadsAsReleased() {
    ReleasedFixtures.read("f9b9e6e/answers")
        .forEachEntry(
            (path, answer) -> assertThat(http.get(path).json()).as(path).isEqualTo(answer));
  }

  private static void restore(String db) {
    var replicated = JsonNodes.MAPPER.createArrayNode();
    var local = new ArrayList<ObjectNode>();
    for (JsonNode document : ReleasedFixtures.read("f9b9e6e/databases/" + db)) {
      if (document.get("_id").asText().startsWith("_local/")) {
        local.add(withoutRevision(document));
      } else {
        replicated.add(document);
      }
    }
    ReleasedFixtures.restore(site.couch(), db, replicated);
    local.forEach(document -> site.couch().put(db + "/" + document.get("_id").asText(), document));
    var messages =
        replicated
            .valueStream()
            .filter(it -> it.has("feed"))
            .map(PeriodsUpgradeIT::withoutRevision)
            .toList();
    if (MESSAGES.addAll(messages)) {
      MESSAGE_DATABASES.add(db);
    }
  }

  private static ObjectNode withoutRevision(JsonNode document) {
    return document.<ObjectNode>deepCopy().without("_rev");
  }

  private static List<JsonNode> parseLines(String text) {
    return text.lines().map(JsonNodes::parse).toList();
  }
}
