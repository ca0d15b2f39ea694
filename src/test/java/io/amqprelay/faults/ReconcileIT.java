package io.amqprelay.faults;

import static io.amqprelay.harness.JsonNodes.json;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Site;
import io.amqprelay.harness.proxy.TrafficObserver;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class ReconcileIT extends BehindProxies {
  /** The bit of {@code queue.declare} that tells the broker not to answer. */
  private static final int NO_WAIT = 0x10;

  private final AtomicBoolean holding = new AtomicBoolean(true);
  private final AtomicInteger held = new AtomicInteger();

  @Test
  void anUnansweredDeclarationDelaysNoOtherListenerAndNoCommand() {
    var slow = site.name("slow");
    leaveDeclarationsUnanswered(slow);
    startRelay();
    var before = listen("before");
    site.editConfig(
        config -> config.withArrayProperty("listen").add(Site.spec(slow).put("queue", slow)));
    await().until(() -> held.get() > 0);

    var during = listen("during");
    during.send(3);
    during.awaitOnceInOrder();
    delete(before.queue);
    before.awaitConsumers(1);
    before.send(3);
    before.awaitOnceInOrder();
    site.rpc().remove(during.id);
    await().until(() -> !site.amqp().queueExists(during.queue));

    awaitProblem("has not answered yet about the queue " + slow);
    assertThat(site.rpc().status(slow).get("state").asText()).isEqualTo("waiting");
    holding.set(false);
    brokerProxy.cut();
    await().until(() -> site.amqp().consumers(slow) == 1);
  }

  @Test
  void anEditIsRefusedForTheSameReasonAsAnAdd() {
    startRelay();
    var posts = listen("posts", json("{arguments: {'x-queue-type': 'stream'}}"));
    var good = site.config().get("listen");
    var refusal = site.rpc().error("add", Site.spec(posts.id)).get("message").asText();

    site.editConfig(config -> config.putArray("listen").add(Site.spec(posts.id)));

    await()
        .untilAsserted(() -> assertThat(posts.status().get("error").asText()).isEqualTo(refusal));
    site.editConfig(config -> config.set("listen", good));
    posts.send(3);
    posts.awaitOnceInOrder();
  }

  /** Only the channel that asks waits, as it does for a queue on a cluster's dead node. */
  private void leaveDeclarationsUnanswered(String queue) {
    // Class 50, method 10, a reserved short, and the queue's name. The flags follow.
    var start =
        new String(new byte[] {0, 50, 0, 10, 0, 0, (byte) queue.length()}, ISO_8859_1) + queue;
    brokerProxy.observe(
        () ->
            new TrafficObserver() {
              @Override
              public void toServer(byte[] bytes, int length) {
                int at = new String(bytes, 0, length, ISO_8859_1).indexOf(start);
                if (at >= 0 && holding.get()) {
                  bytes[at + start.length()] |= NO_WAIT;
                  held.incrementAndGet();
                }
              }
            });
  }
}
