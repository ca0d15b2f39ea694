package io.amqprelay.e2e.transfer;

import static io.amqprelay.harness.JsonNodes.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.e2e.web.LiveClient;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.IndexContents;
import io.amqprelay.harness.JsonNodes;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The commands that move messages, where retention is on. */
class PeriodTransferIT {
  @RegisterExtension final Fixture site = new Fixture();
  private final String db = site.messageDb();

  @BeforeEach
  void retain() {
    site.editConfig(
        config -> config.set("retention", json("{'%s': {keep: '30d', period: '1d'}}", db)));
  }

  /** A publisher's second copy after some days is stored again, and may have another body. */
  @Test
  void twoPeriodsWithOneIdEachGiveTheirOwnLargeBody() {
    var lines = message("same", 4, "first") + "\n" + message("other", 2, "unused");
    site.cli().runWithInput(lines.getBytes(UTF_8), "import", "-").ok();
    site.couch().put(periods().get(1) + "/same", message("same", 2, "second"));
    var queue = Queues.declare(site, "copies", Map.of());

    var exported = site.cli().run("export", "--feed", "same").ok().out();
    site.cli().run("republish", "--feed", "same", "--to-queue", queue).ok();

    assertThat(exported.lines().map(JsonNodes::parse))
        .map(it -> new String(it.at("/_attachments/body/data").binaryValue(), UTF_8))
        .containsExactly("first", "second");
    assertThat(Queues.takeAll(site, queue))
        .map(it -> new String(it.getBody(), UTF_8))
        .containsExactly("first", "second");
  }

  @Test
  void aFeedsNamePastTheLimitIsImportedAndReachedByOtherSelections() {
    var http = Http.start(site, site.cli());
    String dots = ".".repeat(30_000);
    var lines = message("long", 2, "{}").put("feed", dots) + "\n" + message("short", 2, "{}");
    try (var all = new LiveClient(http, "/messages/live?match=%23", null);
        var named = new LiveClient(http, "/feeds/short/live", null)) {
      assertThat(site.cli().runWithInput(lines.getBytes(UTF_8), "import", "-").ok().err())
          .contains("over 1024 bytes in 1 message");
      await().until(() -> all.numbers().size() == 2 && named.numbers().size() == 1);
    }
    await()
        .ignoreExceptions()
        .until(() -> IndexContents.of(site, periods().get(0)).contains("long"));

    for (var selection : List.of("", "?match=%23", "?since=2020-01-01")) {
      assertThat(JsonNodes.texts(http.get("/messages" + selection).json().get("messages"), "/feed"))
          .containsExactlyInAnyOrder(dots, "short");
    }
    assertThat(http.get("/messages/long").json().get("feed").asText()).isEqualTo(dots);
    assertThat(JsonNodes.texts(http.get("/feeds").json().get("feeds"), "/feed"))
        .containsExactly(dots, "short");
    assertThat(site.cli().run("databases").ok().out()).contains("of which keep hides");
  }

  @Test
  void aRetryStoresInTheMessagesPeriodAndKeepsOneThatHasExpired() {
    String rejected = db + "-rejected";
    List.of(db, rejected).forEach(site.couch()::createDb);
    for (var it : List.of(message("recent", 2, "{}"), message("expired", 31, "{}"))) {
      it.put("db", db).put("reason", "forbidden").remove(List.of("feed", "format"));
      it.putObject("command");
      site.couch().post(rejected, it);
    }

    var retry = site.cli().run("rejected", "--retry");

    assertThat(retry.out()).contains("recent  stored", "expired  rejected: it is older than");
    assertThat(ids(rejected)).containsExactly("expired");
    assertThat(ids(db)).isEmpty();
    assertThat(periods()).map(this::ids).containsExactly(List.of("recent"));
  }

  private static ObjectNode message(String id, int daysAgo, String body) {
    Instant time = Instant.now().minus(Duration.ofDays(daysAgo));
    var message =
        (ObjectNode)
            json(
                "{_id: '%1$s', feed: '%1$s', routing_key: '%1$s', seq: %2$d000, received: '%3$s',"
                    + " properties: {}, format: 'attachment'}",
                id, time.toEpochMilli(), time);
    message.putObject("_attachments").putObject("body").put("data", body.getBytes(UTF_8));
    return message;
  }

  private List<String> periods() {
    JsonNode list = site.couch().get(db + "-periods/periods");
    return JsonNodes.texts(list.get("databases"), "");
  }

  private List<String> ids(String database) {
    return JsonNodes.texts(site.couch().documents(database), "/_id");
  }
}
