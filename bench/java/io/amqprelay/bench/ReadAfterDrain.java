package io.amqprelay.bench;

import io.amqprelay.bench.Workload.Queued;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Ports;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * A relay with the API on drains a backlog, and is asked for the last message's feed as soon as
 * CouchDB holds that message. Its rate runs until the answer. The relay lasts until this is closed.
 */
final class ReadAfterDrain implements Measurement {
  static final String WAIT = "wait";

  private final Workload workload;
  private final String feedView;
  private BenchRelay relay;
  private Http http;

  /** {@code feedView} is the value of that config key. */
  ReadAfterDrain(Workload workload, String feedView) {
    this.workload = workload;
    this.feedView = feedView;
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
      relay.site().editConfig(config -> config.put("feed-view", feedView));
    }
    Workload backlog = workload.at(scale);
    int last = backlog.count() - 1;
    var request = http.request("/feeds/" + backlog.feed(last)).timeout(Duration.ofMinutes(20));
    try (BenchDatabase database = relay.messages();
        Queued queued = backlog.publish(relay.site())) {
      relay.awaitIndexed(database.name());
      Stopwatch draining = Stopwatch.start();
      relay.add(queued);
      database.awaitSize(backlog.count());
      Stopwatch asking = Stopwatch.start();
      Http.Answer answer = http.unchecked(request);
      var figures =
          Map.of(WAIT, asking.seconds(), Trial.RATE, backlog.count() / draining.seconds());
      relay.remove(queued);

      List<String> right =
          IntStream.iterate(last, n -> n >= 0, n -> n - backlog.feeds())
              .limit(10)
              .mapToObj(String::valueOf)
              .toList();
      if (!JsonNodes.texts(answer.json().get("messages"), "/body/n").equals(right)) {
        throw new IllegalStateException("the feed's last ten are not " + right + ": " + answer);
      }
      return figures;
    }
  }

  @Override
  public void close() {
    if (relay != null) {
      relay.close();
    }
  }
}
