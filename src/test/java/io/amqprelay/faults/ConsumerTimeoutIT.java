package io.amqprelay.faults;

import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.ServerPair;
import io.amqprelay.harness.proxy.Fault;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** On a broker that closes a channel whose delivery goes unacked for three seconds. */
@Tag("slow")
class ConsumerTimeoutIT extends BehindProxies {
  @AutoClose private static ServerPair servers;

  ConsumerTimeoutIT() {
    super(servers);
  }

  @BeforeAll
  static void startBrokerWithShortTimeout() {
    servers = ServerPair.start("consumer_timeout = 3000", "");
    // The broker looks for timeouts once a minute, and rabbitmq.conf has no key for that.
    servers.rabbitmqctl("eval", "application:set_env(rabbit, channel_tick_interval, 250).");
  }

  @ParameterizedTest
  @ValueSource(strings = {"down", "silent", "failing writes"})
  void aLongOutageLetsTheMessagesGoBackAndSpendsNoDeliveryLimit(String state) {
    startRelay();
    var posts = listenWithArguments("posts", "{'x-queue-type': 'quorum', 'x-delivery-limit': 2}");
    try (Fault outage = outage(state)) {
      posts.sendWithIds(10);
      posts.awaitConsumers(0);
      await("the messages stay in the queue for four more timeouts")
          .during(Duration.ofSeconds(12))
          .atMost(Duration.ofSeconds(20))
          .until(() -> site.amqp().depth(posts.queue), ready -> ready == 10);
    }
    posts.awaitLast(RECOVERY);
    posts.awaitOnce();
    awaitNoProblem();
  }

  private Fault outage(String state) {
    return switch (state) {
      case "down" -> couchTcpProxy.refuse();
      case "silent" -> couchTcpProxy.stall();
      default -> answerWrites(UNAVAILABLE);
    };
  }
}
