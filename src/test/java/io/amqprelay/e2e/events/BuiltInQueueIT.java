package io.amqprelay.e2e.events;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.Site;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The built-in listener's queue goes once no relay reads it, and its backlog is stored. */
@Tag("slow")
@Execution(ExecutionMode.CONCURRENT)
class BuiltInQueueIT {
  @RegisterExtension final Fixture site = new Fixture();

  private String awaitRecordedQueue() {
    return await()
        .ignoreExceptions()
        .until(
            () -> site.couch().get(site.configDb() + "/built-in").get("queues").fieldNames().next(),
            queue -> site.amqp().consumers(queue) == 1);
  }

  private void awaitGone(String queue) {
    await().atMost(Duration.ofSeconds(90)).until(() -> !site.amqp().queueExists(queue));
    site.settledConfig();
  }

  @Test
  void whenEventsAreTurnedOff() {
    EventClient.allowCallbacks(site);
    var relay = site.startRelay();
    var queue = awaitRecordedQueue();
    relay.terminate().ok();
    site.amqp().publish(site.eventExchange(), "waited", "stored");
    site.editConfig(config -> config.putArray("callback-hosts"));

    site.startRelay();

    awaitGone(queue);
    assertThat(site.awaitFeed("waited", 1)).hasSize(1);
  }

  @Test
  void whenItIsReplacedAndNotOnceThatIsRemoved() {
    EventClient.allowCallbacks(site);
    site.startRelay();
    var queue = awaitRecordedQueue();

    site.rpc()
        .add(Site.spec(site.eventExchange()).put("id", "events").put("queue", site.name("q")));
    awaitGone(queue);

    site.rpc().remove("events");
    site.amqp().publish(site.eventExchange(), "again", "stored");
    assertThat(site.awaitFeed("again", 1)).hasSize(1);
  }

  @Test
  void whenTheEventExchangeChanges() {
    EventClient.allowCallbacks(site);
    site.startRelay();
    var queue = awaitRecordedQueue();

    site.editConfig(config -> config.put("event-exchange", site.name("other-events")));

    awaitGone(queue);
  }

  @Test
  void butNotWhileAFollowerWithTheApiReadsIt() {
    site.startRelay();
    Http.start(site, site.cli());
    var queue = awaitRecordedQueue();

    await()
        .during(Duration.ofSeconds(45))
        .atMost(Duration.ofSeconds(60))
        .until(() -> !site.config().has("draining") && site.amqp().consumers(queue) == 1);

    site.amqp().publish(site.eventExchange(), "kept", "stored");
    assertThat(site.awaitFeed("kept", 1)).hasSize(1);
  }
}
