package io.amqprelay.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Program;
import io.amqprelay.harness.proxy.Answer;
import io.amqprelay.harness.proxy.Fault;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class StopIT extends BehindProxies {
  private static final int BACKLOG = 12_000;

  @Test
  void sigtermStoresAndAcksWhatIsHeldSoThatNothingRepeats() {
    var posts = stopInMidFlow(Posts::send, StopIT::assertStopsCleanly);
    assertThat(posts.stored().size() + site.amqp().depth(posts.queue)).isEqualTo(BACKLOG);
    startRelay();
    posts.awaitOnceInOrder();
  }

  @Test
  void afterSigkillTheNextStartGoesOnFromTheQueue() {
    var posts = stopInMidFlow(Posts::sendWithIds, Program::kill);
    assertThat(posts.stored().size() + site.amqp().depth(posts.queue))
        .as("some were stored but not acked")
        .isGreaterThan(BACKLOG);
    startRelay();
    posts.awaitOnce();
  }

  @ParameterizedTest
  @ValueSource(strings = {"down", "silent"})
  void sigtermWithoutCouchDbLeavesTheMessagesInTheQueue(String state) {
    var relay = startRelay();
    var posts = listen("posts");
    try (Fault outage = state.equals("down") ? couchTcpProxy.refuse() : couchTcpProxy.stall()) {
      posts.send(10);
      await().until(() -> posts.status().get("backlog").asInt(), held -> held == 10);
      assertStopsCleanly(relay);
      posts.awaitQueued(10);
    }
  }

  @Test
  void sigtermDoesNotWaitForASilentBroker() {
    var relay = startRelay();
    listen("posts");
    try (Fault silent = brokerProxy.stall()) {
      assertStopsCleanly(relay);
    }
  }

  private Posts stopInMidFlow(ObjIntConsumer<Posts> send, Consumer<Program> stop) {
    var relay = startRelay();
    var posts = listen("posts");
    try (var late = answerWrites(new Answer.Late(Duration.ofSeconds(1)))) {
      try (Fault down = brokerProxy.refuse()) {
        send.accept(posts, BACKLOG);
      }
      await().ignoreExceptions().until(() -> site.couch().count(site.messageDb()), n -> n > 0);
      stop.accept(relay);
    }
    posts.awaitConsumers(0);
    assertThat(site.amqp().depth(posts.queue)).as("left for the next start").isPositive();
    return posts;
  }

  private static void assertStopsCleanly(Program relay) {
    ProcessHandle.of(relay.pid()).orElseThrow().destroy();
    relay.awaitExit(Duration.ofSeconds(10)).ok();
  }
}
