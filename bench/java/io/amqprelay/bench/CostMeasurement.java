package io.amqprelay.bench;

import io.amqprelay.harness.ServerPair;
import java.util.HashMap;
import java.util.Map;

/**
 * A backlog's cost to CouchDB until it is idle again, with {@code feed-view} lazy, beside a bare
 * write while no relay runs.
 */
final class CostMeasurement implements Measurement {
  private final Workload workload;
  private boolean stopped;

  CostMeasurement(Workload workload) {
    this.workload = workload;
  }

  @Override
  public Map<String, Double> take(BenchRelay groups, Scale scale) throws Exception {
    ServerPair servers = groups.site().servers();
    Workload backlog = workload.at(scale);
    Map<String, Double> figures = new HashMap<>();
    if (!stopped) {
      groups.stop();
      stopped = true;
    }
    try (BenchDatabase database = groups.elsewhere()) {
      double before = servers.couchCpuSeconds();
      figures.put(
          "bare",
          Ceiling.write(database, backlog.count(), n -> groups.document(backlog, n))
              .get(Trial.RATE));
      figures.put("bare cpu", (servers.couchCpuSeconds() - before) * 1e6 / backlog.count());
    }
    try (BenchRelay relay = new BenchRelay(servers)) {
      relay.site().editConfig(config -> config.put("feed-view", "lazy"));
      DrainMeasurement.of(workload).take(relay, new Scale(scale.factor(), true));
      try (Workload.Queued queued = backlog.publish(relay.site())) {
        relay.awaitIndexed(relay.messages().name());
        double before = servers.couchCpuSeconds();
        Stopwatch draining = Stopwatch.start();
        relay.add(queued);
        relay.messages().awaitSize(backlog.count());
        figures.put(Trial.RATE, backlog.count() / draining.seconds());
        relay.awaitIndexed(relay.messages().name());
        figures.put("cpu", (servers.couchCpuSeconds() - before) * 1e6 / backlog.count());
        relay.remove(queued);
      }
    }
    return figures;
  }
}
