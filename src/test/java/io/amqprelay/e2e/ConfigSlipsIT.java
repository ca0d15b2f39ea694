package io.amqprelay.e2e;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.JsonNodes.texts;
import static io.amqprelay.harness.Site.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Site;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Edits of the config document that nobody meant as the removal of a listener. */
class ConfigSlipsIT {
  @RegisterExtension final Fixture site = new Fixture();

  @Test
  void aMistypedOrForgottenKeyKeepsTheLastGoodStateThroughARestart() {
    var relay = site.startRelay();
    var id = site.listen("posts");

    site.editConfig(config -> config.set("listeners", config.remove("listen")));
    awaitProblem("listeners is not its name");
    assertThat(site.rpc().error("add", spec(site.name("other"))).get("message").asText())
        .contains("correct the config document first");
    assertThat(site.rpc().error("remove", json("{id: 'none'}")).get("message").asText())
        .contains("correct the config document first");

    site.editConfig(config -> config.retain("_id", "_rev").putArray("listen"));
    awaitProblem("message-db: is missing");
    relay.kill();
    Numbered.publish(site, id, "feed", 0, 5);
    site.editConfig(config -> config.retain("_id", "_rev").put("feed-view", "lazy"));
    site.startRelay();

    awaitProblem("config restore");
    Numbered.publish(site, id, "feed", 5, 10);
    Numbered.assertFeed(site, "feed", 10);
    assertThat(site.rpc().status(id).get("state").asText()).isEqualTo("running");
  }

  @Test
  void aDocumentThatIsDeletedWhileNoRelayRunsComesBackWhole() {
    site.editConfig(
        config -> config.set("retention", json("{'%s': {keep: '90d'}}", site.messageDb())));
    var relay = site.startRelay();
    var id = site.listen("posts");
    relay.kill();
    var before = (ObjectNode) site.config();
    Numbered.publish(site, id, "feed", 0, 5);

    delete("config");
    site.startRelay();

    await().until(() -> site.rpc().status(id).get("stored").asInt() == 5);
    assertThat(((ObjectNode) site.config()).<ObjectNode>without("_rev"))
        .isEqualTo(before.without("_rev"));
    assertThat(site.cli().run("export").ok().out()).hasLineCount(5);
    assertThat(site.logs()).contains("it was deleted, and is written again");
  }

  @Test
  void withoutASavedStateAsAfterAnUpgradeALostDocumentStopsTheStart() {
    var relay = site.startRelay();
    var id = site.listen("posts");
    await().until(() -> site.couch().exists(site.configDb() + "/declared"));
    relay.terminate().ok();
    var before = (ObjectNode) site.config();
    Numbered.publish(site, id, "feed", 0, 5);

    delete("last-good-config");
    delete("config");
    var refused = site.cli().run("run");

    assertThat(refused.exit()).isEqualTo(2);
    assertThat(refused.err()).contains("listen: is missing", id);
    assertThat(site.amqp().depth("amqp-relay." + id)).isEqualTo(5);

    site.editConfig(config -> config.setAll(before.<ObjectNode>without("_rev")));
    site.startRelay();
    Numbered.assertFeed(site, "feed", 5);
  }

  @Test
  void aPutThatForgetsDrainingStrandsNoBacklog() {
    var relay = site.startRelay();
    var id = site.listen("posts");
    site.cli().run("pause", id).ok();
    Numbered.publish(site, id, "feed", 0, 5);
    site.rpc()
        .add(Site.spec(id).set("queue", json("{name: '%s', durable: true}", site.name("next"))));
    await()
        .until(() -> site.couch().get(site.configDb() + "/declared").path("draining").size() == 1);
    relay.kill();
    site.editConfig(config -> config.remove(List.of("draining", "paused")));
    site.startRelay();
    Numbered.assertFeed(site, "feed", 5);
  }

  private void delete(String id) {
    var path = site.configDb() + "/" + id;
    site.couch().delete(path + "?rev=" + site.couch().get(path).get("_rev").asText());
  }

  private void awaitProblem(String text) {
    await()
        .untilAsserted(
            () ->
                assertThat(texts(site.rpc().status().get("problems"), ""))
                    .anyMatch(problem -> problem.contains(text)));
  }
}
