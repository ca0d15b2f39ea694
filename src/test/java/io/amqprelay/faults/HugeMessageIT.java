package io.amqprelay.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.ServerPair;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** On a broker that takes 128 MiB, twice what the AMQP client takes by default. */
@Tag("slow")
@Isolated
class HugeMessageIT extends BehindProxies {
  private static final int BYTES = 128 << 20;

  @AutoClose private static ServerPair servers;

  HugeMessageIT() {
    super(servers);
  }

  @BeforeAll
  static void startGenerousBroker() {
    servers = ServerPair.start("max_message_size = " + BYTES, "");
  }

  @Test
  void itWaitsInItsQueueWhileTheHeapIsTooSmallAndIsStoredOnceItIsNot() {
    var small = startRelayWithHeap("256m");
    var posts = listen("posts");
    var others = listen("others");
    posts.sendAlso(new Message("huge", Amqp.PERSISTENT, new byte[BYTES]));
    posts.send(1);
    awaitProblem("heap");
    posts.awaitQueued(2);
    others.send(5);
    others.awaitOnceInOrder();
    int connections = brokerProxy.accepted();
    await("no loop of reconnecting")
        .during(Duration.ofSeconds(12))
        .until(brokerProxy::accepted, accepted -> accepted == connections);
    small.terminate().ok();

    startRelayWithHeap("1g");
    posts.awaitOnce();
    assertThat(JsonNodes.texts(posts.documents(), "/_attachments/body/length"))
        .containsExactly(String.valueOf(BYTES), "");
  }
}
