package io.amqprelay.faults;

import static io.amqprelay.harness.JsonNodes.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Http;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.proxy.Answer;
import io.amqprelay.harness.proxy.CouchProxy;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** An outcome or a backlog is reported as it is, or as not known. */
class UnknownsIT extends BehindProxies {
  private boolean savesConfig(CouchProxy.Request request) {
    return request.method().equals("PUT") && request.path().endsWith(site.configDb() + "/config");
  }

  private void assertUnknown(String method, String id, String question) {
    var error =
        site.rpc().error(method, method.equals("add") ? Site.spec(id) : json("{id: '%s'}", id));
    assertThat(error.get("message").asText()).contains("not known whether", question);
    assertThat(error.at("/data/outcome").asText()).isEqualTo("unknown");
  }

  @Test
  void aChangeThatIsNotConfirmedHasAnUnknownOutcome() {
    startRelay();
    var posts = listen("posts");

    try (var refusal = couchdb.script(this::savesConfig, Answer.error(403, "forbidden", "no"))) {
      assertThat(site.rpc().error("remove", json("{id: '%s'}", posts.id)).has("data")).isFalse();
    }
    try (var unconfirmed = couchdb.script(this::savesConfig, new Answer.WithStatus(504))) {
      assertUnknown("pause", posts.id, "is paused");
      assertUnknown("remove", posts.id, "is removed");
      assertUnknown("add", site.name("other"), "is saved");
    }
  }

  @Tag("slow")
  @Test
  void aRemoveWhoseWriteHangsSaysThatItMayStillTakeEffect() {
    startRelay();
    var posts = listen("posts");
    var released = new CompletableFuture<Void>();

    try (var hung = couchdb.script(this::savesConfig, new Answer.Overtaken(released::join))) {
      assertUnknown("remove", posts.id, "is removed");
      assertThat(site.config().get("listen")).hasSize(1);
    } finally {
      released.complete(null);
    }

    await().until(() -> site.config().get("listen").isEmpty());
  }

  @Tag("slow")
  @Test
  void theBacklogCountsWhatEveryRelayHoldsAndIsUnknownWithoutABroker() {
    var http = Http.start(site, cli());
    startRelay();
    var posts = listen("posts");
    posts.awaitConsumers(2);
    String metric =
        "amqp_relay_backlog_messages{listener=\"%s\",queue=\"%s\"} "
            .formatted(posts.id, posts.queue);

    try (var outage = answerWrites(UNAVAILABLE)) {
      posts.send(200);
      posts.awaitQueued(0);

      await()
          .untilAsserted(() -> assertThat(http.get("/metrics").text()).contains(metric + "200.0"));
      assertThat(http.get("/status").json().get("listeners"))
          .anyMatch(it -> it.get("backlog").asInt() == 200 && it.get("held").asInt() < 200);
      assertThat(site.cli().run("status").ok().out().lines().filter(it -> it.startsWith(posts.id)))
          .hasSize(2)
          .allMatch(row -> row.contains(" 200 "));
    }
    try (var down = brokerProxy.refuse()) {
      await().until(() -> http.get("/status").json().at("/listeners/0/backlog").isNull());
      assertThat(http.get("/metrics").text()).doesNotContain(metric);
    }
  }
}
