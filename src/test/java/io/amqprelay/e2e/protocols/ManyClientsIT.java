package io.amqprelay.e2e.protocols;

import static io.amqprelay.e2e.protocols.SimplePubsubClient.pub;
import static io.amqprelay.harness.JsonNodes.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Ports;
import io.amqprelay.harness.proxy.Fault;
import io.amqprelay.harness.proxy.TcpProxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * The stated limits at their real size, with clients that would together need more than the heap.
 */
@Tag("slow")
class ManyClientsIT {
  private static final String NAME = "simple-pubsub";
  private static final String LARGE = '"' + "x".repeat(1_000_000) + '"';

  @RegisterExtension final Fixture site = new Fixture();
  @AutoClose private final TcpProxy broker = TcpProxy.to("127.0.0.1", site.servers().amqpPort());

  @AutoClose("shutdownNow")
  private final ExecutorService threads = Executors.newCachedThreadPool();

  private final SiteGateways gateways = new SiteGateways(site);
  private final int port = Ports.free();
  private final List<SimplePubsubClient> clients = new ArrayList<>();

  @BeforeEach
  void start() {
    gateways.configure(json("{'simple-pubsub': {listen: %d}}", port));
    site.startRelay(gateways.cli().withEnv("AMQP_URL", site.servers().amqpUrl(broker.port())));
    gateways.awaitRunning(NAME);
  }

  @AfterEach
  void nothingRanOutOfMemory() {
    clients.forEach(SimplePubsubClient::close);
    assertThat(site.logs()).doesNotContain("MemoryError", "LEAK");
  }

  private SimplePubsubClient connect() {
    clients.add(new SimplePubsubClient(port));
    return clients.get(clients.size() - 1);
  }

  private List<SimplePubsubClient> connect(int count) {
    return Stream.generate(this::connect).limit(count).toList();
  }

  @Test
  void subscribersThatDoNotReadAreCutOffAndSlowNobody() {
    List<SimplePubsubClient> deaf = connect(100);
    deaf.forEach(client -> client.subscribe("video"));
    SimplePubsubClient reader = connect().subscribe("video");

    for (int n = 0; n < 20; n++) {
      reader.write(pub("video", LARGE));
      assertThat(reader.read(pub("video", LARGE).length())).endsWith((byte) '\n');
    }

    assertThat(gateways.count(NAME, "cut_off")).isEqualTo(deaf.size());
    gateways.awaitEnded(deaf.get(0), "it is 8 MiB behind");
    await().until(() -> gateways.status(NAME).get("clients").asInt() == 1);
  }

  @Test
  void publishersThatOutrunTheBrokerAreSlowedAndLoseNothing() {
    var written = new AtomicInteger();
    String line = pub("flood", LARGE);
    var writers = new ArrayList<CompletableFuture<Void>>();
    try (Fault stalled = broker.stall()) {
      for (SimplePubsubClient client : connect(40)) {
        Runnable write =
            () -> {
              for (int n = 0; n < 10; n++) {
                client.write(line);
                written.incrementAndGet();
              }
            };
        writers.add(CompletableFuture.runAsync(write, threads));
      }
      await().during(Duration.ofSeconds(4)).until(() -> written.get() > 0 && written.get() < 400);
    }
    writers.forEach(CompletableFuture::join);

    site.awaitStored(400);
    assertThat(site.logs()).doesNotContain("disconnects");
  }

  @Test
  void unfinishedLinesTimeOutAndHoldUpNoShortOnes() {
    SimplePubsubClient brief = connect();
    brief.write("{\"sub\"");
    SimplePubsubClient idle = connect();
    for (SimplePubsubClient client : connect(400)) {
      threads.execute(() -> client.write(LARGE));
    }

    idle.assertNothingMore();
    await().until(() -> site.logs().contains("a message is unfinished after 5 s"));
    await().atMost(Duration.ofMinutes(1)).until(() -> site.logs().contains("after 30 s"));
    assertThat(brief.readToEnd()).contains("a message is unfinished after 30 s");
    idle.assertNothingMore();
  }

  @Test
  void aGatewayHasFourThousandAndNinetySixConnections() {
    List<SimplePubsubClient> clients = connect(4_096);
    clients.forEach(client -> client.subscribe("all"));
    assertThat(connect().readToEnd()).contains("there are 4096 connections already");

    for (int n = 0; n < 20; n++) {
      clients.get(0).write(pub("all", LARGE.substring(0, 10_000) + '"'));
    }

    for (SimplePubsubClient client : clients) {
      assertThat(client.read(20 * pub("all", LARGE.substring(0, 10_001)).length()))
          .endsWith((byte) '\n');
    }
  }
}
