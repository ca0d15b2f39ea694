package io.amqprelay.faults;

import static io.amqprelay.harness.JsonNodes.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.proxy.Answer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A fault in one database, or in a read, stops nothing else. */
class WriteIsolationIT extends BehindProxies {
  private static final Message NINE_MIB = Message.of("post", "x".repeat(9 << 20));

  @Test
  void anUnwritableRejectedDatabaseStopsOnlyTheListenerThatNeedsIt() {
    startRelayWithHeap("256m");
    var large = listen("large");
    var posts = listen("posts");
    var rule = "function (doc) { if (doc._attachments) throw {forbidden: 'too large'}; }";
    site.couch()
        .put(
            site.messageDb() + "/_design/rules",
            JsonNodes.MAPPER.createObjectNode().put("validate_doc_update", rule));

    try (var down = couchdb.script(r -> r.path().startsWith("/" + rejectedDb()), UNAVAILABLE)) {
      site.amqp().publish(large.id, 6, n -> NINE_MIB.withId("large " + n));
      await().until(() -> large.status().get("error").asText(), it -> it.contains(rejectedDb()));
      posts.send(100);
      posts.awaitOnceInOrder();
      assertThat(large.status().get("state").asText()).isEqualTo("waiting");
    }

    await().atMost(Duration.ofMinutes(1)).until(() -> site.couch().count(rejectedDb()) == 6);
    large.awaitIdle();
  }

  @Test
  void aHungWriteStopsOnlyTheListenersOfItsDatabase() {
    var hungDb = site.name("hung");
    site.editConfig(config -> config.putArray("allowed-dbs").add(hungDb));
    startRelayWithHeap("256m");
    var large =
        Posts.listen(
            site, Site.spec(site.name("large")).set("command", json("{db: '%s'}", hungDb)));
    var posts = listen("posts");

    var answer = new CompletableFuture<Void>();
    try (var hung = couchdb.script(r -> r.writesTo(hungDb), new Answer.Overtaken(answer::join))) {
      site.amqp().publish(large.id, 6, n -> NINE_MIB.withId("large " + n));
      await().until(() -> large.status().get("state").asText(), "waiting"::equals);
      posts.send(100);
      posts.awaitOnceInOrder();
    } finally {
      answer.complete(null);
    }

    await().atMost(Duration.ofMinutes(1)).until(() -> site.couch().count(hungDb) == 6);
    large.awaitIdle();
  }

  @Test
  @Tag("slow")
  void aFeedQueryThatGetsNoAnswerIsNoOutageAndAbortsNoWrite() {
    var relay = startRelay();
    var posts = listen("posts");

    // The relay itself queries the view after each write, to keep it warm.
    try (var reads = couchdb.script(r -> r.path().contains("/_view/"), new Answer.ReplyLost());
        var writes = answerWrites(new Answer.Late(Duration.ofMillis(500)))) {
      while (reads.hits() < 3) {
        posts.send(10);
        posts.awaitOnceInOrder();
      }
    }

    assertThat(relay.log()).doesNotContain("WARN");
  }
}
