package io.amqprelay.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.proxy.Answer;
import io.amqprelay.harness.proxy.Fault;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class BrokerConnectionIT extends BehindProxies {
  @Test
  void anUnreachableBrokerIsNamedOnceAndWaitedFor() {
    var relay = startRelay();
    var posts = listen("posts");
    try (Fault down = brokerProxy.refuse()) {
      posts.send(100);
      Logs.awaitMatch(relay, "WARN.*(RabbitMQ|broker)");
      Logs.assertQuietWhileRetrying(relay, brokerProxy::accepted);
    }
    posts.awaitLast(RECOVERY);
    posts.awaitOnceInOrder();
    awaitNoProblem();
  }

  @Test
  void aSilentConnectionIsReplaced() {
    startRelay();
    var posts = listen("posts");
    assertThat(brokerProxy.blackHole()).isPositive();
    posts.sendWithIds(100);
    posts.awaitOnce();
    site.rpc().awaitRelays(1);
  }

  @Test
  void aWriteThatOutlivesItsConnectionAcksNothingOnTheNextOne() {
    var relay = startRelay();
    var posts = listen("posts");
    posts.sendWithIds(200);
    posts.awaitAll();

    // The held message has tag 201, which the next channel does not reach.
    try (var late = answerWrites(new Answer.Late(Duration.ofSeconds(5)))) {
      posts.sendWithIds(1);
      posts.awaitLast(RECOVERY);
      brokerProxy.cut();
      assertThat(late.hits()).as("replies before the cut").isZero();
      await().until(late::hits, hits -> hits > 0);
    }
    posts.sendWithIds(10);
    posts.awaitOnceInOrder();
    assertThat(relay.log()).doesNotContain("PRECONDITION_FAILED", "unknown delivery tag");
    relay.terminate().ok();
    posts.awaitConsumers(0);
    posts.awaitQueued(0);
  }

  @Test
  void lostAcksRepeatNoMessageThatHasAnId() {
    startRelay();
    var withIds = listen("with-ids");
    var without = listen("without");
    try (Fault acksHeld = brokerProxy.stallTowardsServer()) {
      withIds.sendWithIds(10);
      without.send(10);
      withIds.awaitLast(RECOVERY);
      without.awaitLast(RECOVERY);
      brokerProxy.cut();
    }
    withIds.sendWithIds(1);
    without.send(1);
    withIds.awaitOnceInOrder();
    assertThat(withIds.status().get("repeated").asInt()).isEqualTo(10);
    assertThat(without.awaitAll()).hasSizeBetween(11, 21);
  }

  @Test
  void messagesThatWereNotInFlightAtACutStayInOrder() {
    startRelay();
    var posts = listen("posts");
    try (Fault held = couchTcpProxy.stall()) {
      posts.sendWithIds(10);
      posts.awaitQueued(0);
      try (Fault down = brokerProxy.refuse()) {
        posts.awaitQueued(10);
        posts.sendWithIds(500);
      }
    }
    posts.awaitOnce();
    assertThat(posts.stored().stream().filter(n -> n >= 10).toList()).isSorted();
  }
}
