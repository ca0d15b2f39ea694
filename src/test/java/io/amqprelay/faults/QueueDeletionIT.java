package io.amqprelay.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.rabbitmq.client.Channel;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.proxy.Answer;
import io.amqprelay.harness.proxy.CouchProxy;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A removed listener's queue is deleted only on what is true at that moment. */
class QueueDeletionIT {
  @RegisterExtension final Fixture site = new Fixture();

  private final CouchProxy proxy = CouchProxy.to("127.0.0.1", site.servers().couchPort());
  private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
  private final String id = site.name("posts");
  private final String queue = "amqp-relay." + id;

  @AfterEach
  void end() {
    ended.complete(true);
    proxy.close();
  }

  @Test
  void aRelayThatHasNotReadANewerAddKeepsTheQueue() throws Exception {
    try (var consumer = removeAndHoldUp()) {
      site.editConfig(
          config -> {
            config.remove("draining");
            config.withArrayProperty("listen").add(Site.spec(id));
          });
    }

    await().until(() -> site.rpc().status(id).path("state").asText().equals("running"));
    assertThat(site.logs()).doesNotContain("deleted the queue");
  }

  @Test
  void aMessageThatArrivesWhileTheConfigIsReadIsStored() throws Exception {
    try (var consumer = removeAndHoldUp()) {
      beforeNextRead(() -> site.amqp().publish("", queue, "at the last moment"));
    }

    site.awaitStored(1);
    await().until(() -> !site.amqp().queueExists(queue));
  }

  @Test
  void aQuorumQueueIsDeletedOnceItIsEmpty() {
    site.startRelay();
    site.editConfig(config -> config.put("queue-type", "quorum"));
    site.listen("posts");
    site.amqp().publish("", queue, "before the removal");

    site.rpc().remove(id);

    await().until(() -> !site.amqp().queueExists(queue));
    site.awaitStored(1);
  }

  /**
   * Removes the listener, and leaves the relay's periodic read of the config unanswered. Returns a
   * channel whose consumer keeps the queue from being deleted.
   */
  private Channel removeAndHoldUp() throws Exception {
    site.startRelay(site.cli().withEnv("COUCHDB_URL", site.servers().couchUrl(proxy.port())));
    site.listen("posts");
    var channel = site.amqp().connection().createChannel();
    channel.basicConsume(queue, false, (tag, none) -> {}, tag -> {});
    site.rpc().remove(id);
    await().until(() -> site.amqp().consumers(queue) == 1);
    var held = new AtomicBoolean();
    beforeNextRead(
        () -> {
          held.set(true);
          ended.join();
        });
    await().untilTrue(held);
    return channel;
  }

  private void beforeNextRead(Runnable action) {
    var first = new AtomicBoolean(true);
    var read = new CouchProxy.Request("GET", "/" + site.configDb() + "/config", "");
    proxy.script(it -> it.equals(read) && first.getAndSet(false), new Answer.Overtaken(action));
  }
}
