package io.amqprelay.faults;

import static io.amqprelay.harness.JsonNodes.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.proxy.Answer;
import io.amqprelay.harness.proxy.Fault;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class QueueKindsIT extends BehindProxies {
  @Test
  void everyKindOfQueueKeepsItsOrderThroughAnOutageAndSurvivesACut() {
    startRelay();
    var kinds =
        List.of(
            listenWithArguments("classic", "{'x-queue-type': 'classic'}"),
            listenWithArguments("quorum", "{'x-queue-type': 'quorum'}"),
            listenWithArguments("stream", "{'x-queue-type': 'stream'}"),
            listenWithArguments("priority", "{'x-max-priority': 5}"),
            listenWithArguments("single", "{'x-single-active-consumer': true}"),
            listenWithArguments(
                "single-quorum", "{'x-queue-type': 'quorum', 'x-single-active-consumer': true}"));
    try (var writes = answerWrites(UNAVAILABLE)) {
      kinds.forEach(posts -> posts.send(50));
      awaitProblem("503");
    }
    kinds.forEach(Posts::awaitOnceInOrder);

    try (var writes = answerWrites(new Answer.ReplyLost())) {
      kinds.forEach(posts -> posts.sendWithIds(50));
      Logs.awaitRetries(writes::hits);
      assertThat(brokerProxy.cut()).isPositive();
    }
    kinds.forEach(Posts::awaitOnce);
  }

  @Test
  void aPriorityQueuesBacklogIsStoredUrgentFirst() {
    startRelay();
    var posts = listenWithArguments("posts", "{'x-max-priority': 5}");
    try (Fault down = brokerProxy.refuse()) {
      posts.awaitConsumers(0);
      posts.send(6, n -> withPriority(Posts.numbered(n), n % 3));
    }
    assertThat(posts.awaitAll()).containsExactly(2, 5, 1, 4, 0, 3);
  }

  @Test
  void reconnectingDuringAnOutageDoesNotSpendAQuorumQueuesDeliveryLimit() {
    var relay = startRelay();
    var posts = listenWithArguments("posts", "{'x-queue-type': 'quorum', 'x-delivery-limit': 2}");
    try (var writes = answerWrites(UNAVAILABLE)) {
      posts.sendWithIds(10);
      awaitProblem("503");
      for (int cuts = 0; cuts < 4; cuts++) {
        brokerProxy.cut();
        site.rpc().awaitRelays(1);
      }
      for (int restarts = 0; restarts < 3; restarts++) {
        relay.kill();
        relay = startRelay();
        awaitProblem("503");
      }
    }
    posts.awaitOnce();
  }

  @Test
  void aQuorumQueueThatTheRelayOwnsOutlastsTheBrokersDefaultDeliveryLimit() {
    startRelay();
    var posts = listen("posts", json("{arguments: {'x-queue-type': 'quorum'}}"));
    try (Fault down = brokerProxy.refuse()) {
      posts.awaitConsumers(0);
      posts.send(1);
      for (int deliveries = 0; deliveries < 25; deliveries++) {
        await()
            .pollInterval(Duration.ofMillis(10))
            .until(() -> site.amqp().onChannel(c -> c.basicGet(posts.queue, false)) != null);
      }
    }
    posts.awaitOnce();
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "quorum", "stream"})
  void argumentsMatchTheOwnersDeclarationWhoeverDeclaresFirst(String type) {
    // One more than the largest whole number that a double holds exactly.
    long bytes = 9_007_199_254_740_993L;
    var asJson = "{'x-queue-type': '%s', 'x-max-length-bytes': %d}".formatted(type, bytes);
    Map<String, Object> asTable = Map.of("x-queue-type", type, "x-max-length-bytes", bytes);
    var first = startRelay();
    declare(site.name("theirs"), asTable);
    var theirs = listenWithArguments("theirs", asJson);
    var ours = listenWithArguments("ours", asJson);
    declare(ours.queue, asTable);
    assertThatThrownBy(
            () ->
                declare(ours.queue, Map.of("x-queue-type", type, "x-max-length-bytes", bytes - 1)))
        .hasStackTraceContaining("inequivalent arg 'x-max-length-bytes'");

    // The next start takes the arguments from the config document.
    first.kill();
    delete(ours.queue);
    startRelay();
    ours.awaitIdle();
    declare(ours.queue, asTable);
    theirs.send(5);
    theirs.awaitOnceInOrder();
  }

  private static Message withPriority(Message message, int priority) {
    var properties = message.properties().builder().priority(priority).build();
    return new Message(message.routingKey(), properties, message.body());
  }
}
