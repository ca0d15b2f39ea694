package io.amqprelay.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.ServerPair;
import io.amqprelay.harness.Site;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** CouchDB with {@code max_http_request_size} at 1 MiB. */
class RequestSizeIT {
  @AutoClose
  private static final ServerPair SERVERS =
      ServerPair.start("", "[chttpd]\nmax_http_request_size = 1048576");

  @RegisterExtension final Fixture site = new Fixture(SERVERS);

  @Test
  @Tag("slow")
  void batchesShrinkToTheLimit() {
    var first = site.startRelay();
    var posts = Posts.listen(site, Site.spec(site.name("posts")));
    first.terminate();
    var text = "x".repeat(100_000);
    posts.send(1_200, n -> Message.of("post", "{\"n\":%d,\"text\":\"%s\"}".formatted(n, text)));

    var relay = site.startRelay();

    site.awaitStored(1_200);
    posts.awaitIdle();
    assertThat(site.couch().count(site.messageDb())).isEqualTo(1_200);
    assertThat(relay.log()).doesNotContain("WARN");
  }

  @Test
  void aMessageTooLargeForTheRejectedDatabaseTooStaysInItsQueueAndItsListenerSaysWhy() {
    var relay = site.startRelay();
    var large = Posts.listen(site, Site.spec(site.name("large")));
    var posts = Posts.listen(site, Site.spec(site.name("posts")));

    large.sendAlso(Message.of("post", "x".repeat(6 << 20)));

    await()
        .untilAsserted(
            () ->
                assertThat(large.status().get("error").asText())
                    .contains("stays in the queue", "-rejected")
                    .containsPattern("too.large"));
    posts.send(10);
    posts.awaitOnceInOrder();
    relay.terminate();
    large.awaitQueued(1);
  }
}
