package io.amqprelay.faults.cluster;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Cluster;
import io.amqprelay.harness.Fixture;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The manual's way to spread one exchange over several queues and relays. */
@Tag("slow")
class SpreadExchangeIT {
  private static final int FEEDS = 200;
  private static final int MESSAGES = 3_000;

  private final Cluster cluster = Cluster.shared();
  @RegisterExtension final Fixture site = new Fixture(cluster);
  private final String posts = site.name("posts");
  private final String spread = site.name("spread");
  private final List<String> listeners = List.of(posts + "-1", posts + "-2", posts + "-3");

  @Test
  void eachFeedGoesThroughOneQueueAndEveryRelayStoresAShare() {
    site.editConfig(config -> config.put("queue-type", "quorum"));
    var first = site.startRelay(cluster.through(site.cli(), 1, 2, 3));
    site.startRelay(cluster.through(site.cli(), 2, 3, 1));
    for (String id : listeners) {
      site.cli().run("add", id, "--exchange", spread + ":x-consistent-hash", "--bind", "1").ok();
    }
    site.amqp()
        .onChannel(
            channel -> {
              channel.exchangeDeclare(posts, "topic", true);
              return channel.exchangeBind(spread, posts, "user.*");
            });
    listeners.forEach(id -> await().until(() -> site.amqp().consumers("amqp-relay." + id) == 2));

    site.amqp().publish(posts, MESSAGES, SpreadExchangeIT::numbered);
    site.awaitStored(MESSAGES);
    await()
        .untilAsserted(
            () ->
                assertThat(site.rpc().statuses(2, Duration.ofSeconds(5)))
                    .hasSize(2)
                    .flatExtracting(relay -> relay.get("listeners").valueStream().toList())
                    .allMatch(listener -> listener.get("stored").asInt() > 0));

    // A new leader binds the queues again, which must move no feed: the repeats would be stored.
    first.terminate();
    await().ignoreExceptions().until(() -> site.rpc().status().get("lead").asBoolean());
    site.cli()
        .run("add", posts + "-1", "--exchange", spread + ":x-consistent-hash", "--bind", "1")
        .ok();
    site.amqp().publish(posts, 2 * MESSAGES, SpreadExchangeIT::numbered);
    site.awaitStored(2 * MESSAGES);
    await()
        .until(
            () ->
                site.rpc()
                    .status()
                    .get("listeners")
                    .valueStream()
                    .allMatch(listener -> listener.get("backlog").asInt() == 0));

    List<JsonNode> stored = site.awaitDocuments(site.messageDb(), 2 * MESSAGES);
    assertThat(stored).hasSize(2 * MESSAGES);
    assertThat(stored).extracting(it -> it.get("exchange").asText()).containsOnly(posts);
    assertThat(stored).extracting(it -> it.get("listener").asText()).hasSameElementsAs(listeners);
    assertThat(
            stored.stream()
                .collect(
                    groupingBy(it -> it.get("feed"), mapping(it -> it.get("listener"), toSet()))))
        .hasSize(FEEDS)
        .allSatisfy((feed, through) -> assertThat(through).hasSize(1));
  }

  private static Message numbered(int n) {
    return Message.of("user." + n % FEEDS, "{\"n\":" + n + "}").withId("post " + n);
  }
}
