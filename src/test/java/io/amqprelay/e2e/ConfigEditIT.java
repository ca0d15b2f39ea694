package io.amqprelay.e2e;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.JsonNodes.texts;
import static io.amqprelay.harness.Site.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Rpc;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ConfigEditIT {
  @RegisterExtension final Fixture site = new Fixture();

  @BeforeEach
  void startRelay() {
    site.startRelay();
  }

  @Test
  void listenersFollowTheDocument() {
    var id = site.name("posts");

    site.editConfig(config -> config.putArray("listen").add(spec(id).put("queue", id)));

    await().until(() -> site.rpc().status(id).path("state").asText().equals("running"));
    Numbered.publish(site, id, "feed", 0, 3);
    Numbered.assertFeed(site, "feed", 3);

    site.editConfig(config -> config.putArray("listen"));

    await().until(() -> site.amqp().consumers(id) == 0);
    assertThat(site.rpc().list()).isEmpty();
  }

  @Test
  void theMessageDatabaseAndTheCommandExchangeCanBeMoved() {
    var id = site.listen("posts");
    var moved = site.name("moved");
    var rpc = new Rpc(site.amqp(), moved);

    site.editConfig(config -> config.put("message-db", moved).put("command-exchange", moved));

    rpc.awaitRelays(1);
    await().until(() -> rpc.status(id).path("state").asText().equals("running"));
    site.amqp().publish(id, "feed", "hello");
    await().ignoreExceptions().until(() -> site.couch().feed(moved, "feed", 10).size() == 1);
    assertThat(site.couch().count(site.messageDb())).isZero();
  }

  @Test
  void anInvalidEditIsReportedAndTheLastGoodStateKeepsRunning() {
    var id = site.listen("posts");
    var good = site.config().get("listen");

    site.editConfig(config -> config.put("listen", "everything"));
    awaitReport("listen");
    assertThat(site.cli().run("status").ok().out()).contains(id, "must be a list");
    Numbered.publish(site, id, "feed", 0, 3);
    Numbered.assertFeed(site, "feed", 3);

    site.editConfig(config -> config.putArray("listen").add(spec(id).put("bindnig", "x")));
    awaitReport("bindnig");
    Numbered.publish(site, id, "feed", 3, 6);
    Numbered.assertFeed(site, "feed", 6);
    assertThat(site.rpc().status(id).path("state").asText()).isEqualTo("running");

    site.editConfig(config -> config.set("listen", good));
    await().untilAsserted(() -> assertThat(site.rpc().status().get("problems")).isEmpty());
  }

  @Test
  void anUnknownKeyGetsAWarningAndSurvivesTheRelaysWrites() {
    var note = json("{team: 'feeds', pager: 9007199254740993}");

    site.editConfig(config -> config.set("looked-after-by", note));
    site.rpc().remove(site.listen("first"));
    var second = site.listen("second");

    assertThat(site.config().get("looked-after-by")).isEqualTo(note);
    assertThat(texts(site.config().get("listen"), "/id")).containsExactly(second);
    await().untilAsserted(() -> assertThat(site.logs()).contains("looked-after-by"));
  }

  private void awaitReport(String key) {
    await()
        .untilAsserted(
            () ->
                assertThat(site.rpc().status().toString().replace("listeners", "")).contains(key));
    await().untilAsserted(() -> assertThat(site.logs()).containsPattern("(WARN|ERROR).*" + key));
  }
}
