package io.amqprelay.e2e.protocols;

import static io.amqprelay.harness.JsonNodes.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Cli;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Program;
import io.amqprelay.harness.Redis;
import io.amqprelay.harness.RedisClient;
import io.amqprelay.harness.proxy.Fault;
import io.amqprelay.harness.proxy.TcpProxy;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RedisIT {
  @RegisterExtension final Fixture site = new Fixture();
  @AutoClose private final Redis redis = Redis.start();
  private final SiteGateways gateways = new SiteGateways(site);
  private final Cli cli = gateways.cli().withEnv("REDIS_PASSWORD", Redis.PASSWORD);

  private void configure(int port) {
    gateways.configure(
        json(
            "{redis: {url: 'redis://127.0.0.1:%d', in: ['chat.*', 'c?at.[a-c]*'], out: '*'}}",
            port));
  }

  @Test
  void eachMessageCrossesOnceAndNothingComesBack() {
    configure(redis.port());
    site.startRelay(cli);
    gateways.awaitRunning("redis");
    assertThat(site.logs()).doesNotContain("connecting to Redis");
    try (var publisher = redis.connect();
        var subscriber = redis.connect()) {
      subscriber.call("PSUBSCRIBE", "*");
      publisher.call("PUBLISH", "chat.a.é", "matches both patterns");
      assertThat(subscriber.message()).asString(UTF_8).isEqualTo("matches both patterns");
      site.awaitFeed("chat.a.é", 1);
      site.amqp().publish(site.eventExchange(), "chat.b", "could come back in");
      site.amqp().publish(site.eventExchange(), "alerts", "goes out");
      assertThat(subscriber.message()).asString(UTF_8).isEqualTo("goes out");

      publisher.call("PUBLISH", "chat." + "x".repeat(251), "a name too long");
      publisher.call(
          "PUBLISH", RedisClient.join("chat.".getBytes(UTF_8), new byte[] {-1}), "no text");
      publisher.call("PUBLISH", "chat.large", new byte[(16 << 20) + 1]);
      publisher.call("PUBLISH", "chat.last", "last");
    }

    site.awaitFeed("chat.last", 1);
    assertThat(JsonNodes.texts(site.couch().documents(site.messageDb()), "/body"))
        .containsExactlyInAnyOrder(
            "matches both patterns", "could come back in", "goes out", "last");
    assertThat(gateways.count("redis", "skipped")).isEqualTo(3);
  }

  @Test
  @Tag("slow")
  void itWaitsForRedisAtStartAndAfterEachBreak() {
    redis.kill();
    configure(redis.port());
    site.startRelay(cli);
    for (int round = 1; round <= 2; round++) {
      gateways.awaitError("redis", "no connection to Redis at 127.0.0.1:" + redis.port());
      redis.startAgain();
      assertCrossesBothWays(round);
      redis.kill();
    }
    gateways.awaitError("redis", "no connection");
    site.amqp().publish(site.eventExchange(), "alerts", "missed");
    await().until(() -> gateways.count("redis", "dropped") == 1);
  }

  @Test
  @Tag("slow")
  void aWrongPasswordIsNamedButNotShownAndAUserMayLogIn() {
    configure(redis.port());
    site.startRelay(cli.withEnv("REDIS_PASSWORD", "hunter2"));
    gateways.awaitError("redis", "check REDIS_PASSWORD");

    try (var admin = redis.connect()) {
      admin.call("ACL", "SETUSER", "relay", "on", ">hunter2", "allchannels", "+@pubsub", "+ping");
    }
    site.editConfig(config -> config.withObject("/gateways/redis").put("user", "relay"));

    assertCrossesBothWays(1);
    assertThat(site.logs()).doesNotContain("hunter2");
  }

  @Test
  @Tag("slow")
  void anotherRelayTakesOverWithTheLead() {
    configure(redis.port());
    Program leader = site.startRelay(cli);
    assertCrossesBothWays(1);
    site.startRelay(cli);

    leader.kill();
    site.rpc().awaitRelays(1);

    assertCrossesBothWays(2);
  }

  @Test
  @Tag("slow")
  void aSilentLinkIsReplaced() {
    try (var proxy = TcpProxy.to("127.0.0.1", redis.port())) {
      configure(proxy.port());
      site.startRelay(cli);
      assertCrossesBothWays(1);

      assertThat(proxy.blackHole()).isEqualTo(2);

      await().until(() -> proxy.accepted() >= 4);
      proxy.cut();
      await().until(() -> proxy.accepted() >= 6);
      assertCrossesBothWays(2);
    }
  }

  @Test
  @Tag("slow")
  void neitherAHugeMessageNorAFloodWithNoBrokerExhaustsTheHeap() {
    try (var broker = TcpProxy.to("127.0.0.1", site.servers().amqpPort());
        var publisher = redis.connect()) {
      publisher.call("CONFIG", "SET", "client-output-buffer-limit", "pubsub 0 0 0");
      configure(redis.port());
      site.startRelay(cli.withEnv("AMQP_URL", site.servers().amqpUrl(broker.port())));
      gateways.awaitRunning("redis");

      publisher.call("PUBLISH", "chat.huge", new byte[200 << 20]);
      await().until(() -> site.logs().contains("a message of over 16 MiB"));
      assertCrossesBothWays(1);

      long before = gateways.count("redis", "published");
      try (Fault stalled = broker.stall()) {
        for (int n = 0; n < 300; n++) {
          publisher.call("PUBLISH", "chat.flood", new byte[1 << 20]);
        }
      }
      await()
          .atMost(Duration.ofMinutes(2))
          .until(() -> gateways.count("redis", "published") == before + 300);
      assertThat(site.logs()).doesNotContain("OutOfMemoryError");
    }
  }

  private void assertCrossesBothWays(int time) {
    gateways.awaitRunning("redis");
    try (var client = redis.connect()) {
      client.call("PUBLISH", "chat.in", "hello");
      assertThat(site.awaitFeed("chat.in", time)).hasSize(time);
      client.call("SUBSCRIBE", "alerts");
      site.amqp().publish(site.eventExchange(), "alerts", "fire");
      assertThat(client.message()).asString(UTF_8).isEqualTo("fire");
    }
  }
}
