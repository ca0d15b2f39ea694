package io.amqprelay.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.PlainCouchClient;
import io.amqprelay.harness.Program;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.proxy.Fault;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/**
 * Backlogs that do not fit a heap of 256 MiB. They keep the processors busy, so each runs alone.
 */
@Tag("slow")
@Isolated
class MemoryIT extends BehindProxies {
  private static final int MIB = 1 << 20;
  private static final byte[] LARGE = noise(16 * MIB);

  private Program relay;

  @BeforeEach
  void start() {
    relay = startRelayWithHeap("256m");
  }

  @Test
  void tinyMessagesPassThroughAnOutage() {
    var posts = listen("posts");
    duringAnOutage(() -> posts.sendWithIds(100_000));
    awaitStored(100_000, List.of(posts));
  }

  @Test
  void aSuddenSwitchFromTinyTo16MibPassesThroughAnOutage() {
    var posts = listen("posts");
    posts.sendWithIds(10_000);
    awaitStored(10_000, List.of(posts));
    duringAnOutage(
        () -> {
          posts.sendWithIds(100);
          sendLarge(posts, 20);
          posts.sendWithIds(100);
        });
    awaitStored(10_220, List.of(posts));
    var last = site.awaitFeed("large", 20).get(19).get("_id").asText();
    var stored =
        site.couch().bytes(site.messageDb() + "/" + PlainCouchClient.escape(last) + "/body");
    assertThat(Arrays.mismatch(stored, LARGE)).as("the first byte that differs").isEqualTo(-1);
  }

  @Test
  void largeMessagesPassOnManyListenersAtOnce() {
    var listeners = IntStream.range(0, 10).mapToObj(n -> listen("posts" + n)).toList();
    try (Fault down = brokerProxy.refuse()) {
      listeners.forEach(posts -> sendLarge(posts, 2));
    }
    awaitStored(20, listeners);
  }

  @Test
  void bodiesThatGrowWhenParsedOrEscapedPassThroughAnOutage() {
    var posts = listen("posts");
    var bodies =
        List.of("[" + "{},".repeat(MIB) + "{}]", "\u0001".repeat(MIB), "\"€".repeat(MIB - 1));
    duringAnOutage(
        () ->
            site.amqp()
                .publish(posts.id, 30, n -> Message.of("post", bodies.get(n % 3)).withId("" + n)));
    awaitStored(30, List.of(posts));
  }

  @Test
  void aThousandListenersRunWithoutAThreadEachAndComeBackAfterACut() {
    var exchange = site.name("all");
    site.editConfig(
        config ->
            IntStream.range(0, 1_000)
                .mapToObj(n -> Site.spec(exchange).put("id", site.name("n" + n)))
                .forEach(config.withArray("listen")::add));
    awaitRunning(1_000);
    site.amqp().publish(exchange, Posts.numbered(0).withId("first"));
    awaitStored(1_000, List.of());
    assertThat(threads()).isBetween(5L, 100L);

    try (Fault down = couchTcpProxy.refuse()) {
      site.amqp().publish(exchange, 5, n -> Posts.numbered(n).withId("during " + n));
      Logs.awaitRetries(couchTcpProxy::accepted);
      assertThat(threads()).isBetween(5L, 100L);
      brokerProxy.cut();
    }
    awaitStored(6_000, List.of());
    awaitRunning(1_000);
  }

  /** The outage goes on after the sending, so that the relay has time to take in too much. */
  private void duringAnOutage(Runnable send) {
    try (Fault down = couchTcpProxy.refuse()) {
      send.run();
      awaitProblem("CouchDB");
      await().during(Duration.ofSeconds(12)).until(relay::isAlive);
      awaitProblem("CouchDB");
    }
  }

  private void sendLarge(Posts posts, int count) {
    site.amqp()
        .publish(posts.id, count, n -> new Message("large", Amqp.PERSISTENT, LARGE).withId("" + n));
  }

  private void awaitStored(int count, List<Posts> listeners) {
    await(count + " stored messages")
        .atMost(Duration.ofMinutes(4))
        .pollInterval(Duration.ofSeconds(1))
        .failFast("the relay exited", () -> !relay.isAlive())
        .until(() -> site.couch().count(site.messageDb()), stored -> stored >= count);
    listeners.forEach(Posts::awaitIdle);
    assertThat(site.couch().count(site.messageDb())).isEqualTo(count);
    assertThat(relay.log()).doesNotContain("OutOfMemory", "OutOfDirectMemory");
  }

  private void awaitRunning(int listeners) {
    await(listeners + " running listeners")
        .atMost(Duration.ofMinutes(3))
        .pollInterval(Duration.ofSeconds(2))
        .ignoreExceptions()
        .until(
            () -> JsonNodes.texts(site.rpc().status().get("listeners"), "/state"),
            states -> Collections.frequency(states, "running") == listeners);
  }

  private long threads() {
    var jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
    var dump = Program.run(List.of(jcmd, "" + relay.pid(), "Thread.print"), Map.of()).ok().out();
    return dump.lines().filter(line -> line.contains("java.lang.Thread.State")).count();
  }

  private static byte[] noise(int length) {
    var bytes = new byte[length];
    new Random(1).nextBytes(bytes);
    return bytes;
  }
}
