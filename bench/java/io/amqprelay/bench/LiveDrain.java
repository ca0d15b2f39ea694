package io.amqprelay.bench;

import static org.awaitility.Awaitility.await;

import io.amqprelay.bench.Workload.Queued;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.Ports;
import io.amqprelay.harness.StreamClients;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * A relay with the API on drains messages for 5,000 feeds, while some of those feeds each have a
 * live stream open. The relay lasts until this is closed.
 */
final class LiveDrain implements Measurement {
  /** The rate until every stream has its last message too. */
  static final String STREAMED = "streamed";

  private static final int FEEDS = 5_000;
  private static final Duration TIMEOUT = Duration.ofMinutes(5);

  private final Workload workload;
  private final int streams;
  private BenchRelay relay;
  private Http http;

  LiveDrain(Workload workload, int streams) {
    this.workload = workload;
    this.streams = streams;
  }

  @Override
  public Map<String, Double> take(BenchRelay groups, Scale scale) throws InterruptedException {
    if (relay == null) {
      http = new Http(Ports.free(), Http.KEY);
      relay =
          new BenchRelay(
              groups.site().servers(),
              site -> BenchRelay.launcher(site).withEnv("RELAY_API_KEYS", Http.KEY),
              "--http=" + http.port());
    }
    int count = workload.at(scale).count();
    try (BenchDatabase database = relay.messages();
        Queued queued = workload.sized(0, 0).publish(relay.site());
        StreamClients clients = new StreamClients(http)) {
      relay.site().amqp().publish(queued.queues().get(0), count, this::message);
      List<StreamClients.Client> open =
          IntStream.range(0, streams)
              .mapToObj(n -> clients.open("/feeds/" + feed(n) + "/live", null))
              .toList();
      await().atMost(TIMEOUT).until(() -> open.stream().allMatch(it -> it.lastId() != null));

      Stopwatch draining = Stopwatch.start();
      relay.add(queued);
      database.awaitSize(count);
      double stored = count / draining.seconds();
      long expected = IntStream.range(0, count).filter(n -> n % FEEDS < streams).count();
      await("every stream's messages")
          .pollDelay(Duration.ZERO)
          .atMost(TIMEOUT)
          .until(() -> open.stream().mapToInt(it -> it.numbers().cardinality()).sum() == expected);
      double streamed = count / draining.seconds();
      relay.remove(queued);
      return Map.of(Trial.RATE, stored, STREAMED, streamed);
    } finally {
      await("the streams to end")
          .atMost(TIMEOUT)
          .until(() -> http.get("/metrics").text().contains("amqp_relay_live_streams 0"));
    }
  }

  private Message message(int n) {
    Message plain = workload.message(n);
    return new Message(feed(n), plain.properties(), plain.body());
  }

  private static String feed(int n) {
    return "user." + n % FEEDS;
  }

  @Override
  public void close() {
    if (relay != null) {
      relay.close();
    }
  }
}
