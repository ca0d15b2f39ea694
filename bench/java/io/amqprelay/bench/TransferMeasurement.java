package io.amqprelay.bench;

import io.amqprelay.harness.Program;
import io.amqprelay.harness.Result;
import io.amqprelay.harness.Site;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/**
 * The relay drains a backlog, and then two commands export it and republish it to a queue.
 * CouchDB's own rate of reading is that of one request for all documents.
 */
record TransferMeasurement(Workload workload) implements Measurement {
  static final String EXPORT = "export";
  static final String REPUBLISH = "republish";
  static final String READ = "_all_docs";

  @Override
  public Map<String, Double> take(BenchRelay relay, Scale scale) throws InterruptedException {
    Workload backlog = workload.at(scale);
    Site site = relay.site();
    String queue = site.name("copies");
    site.amqp().onChannel(it -> it.queueDeclare(queue, true, false, false, null));
    try (BenchDatabase database = relay.messages()) {
      Map<String, Double> figures = new HashMap<>(DrainMeasurement.run(relay, backlog));
      database.queryFeed();
      relay.awaitIndexed(database.name());

      Stopwatch reading = Stopwatch.start();
      site.couch().bytes(database.name() + "/_all_docs?include_docs=true");
      figures.put(READ, backlog.count() / reading.seconds());
      Stopwatch exporting = Stopwatch.start();
      Result file = run(site, EXPORT);
      figures.put(EXPORT, backlog.count() / exporting.seconds());
      Stopwatch republishing = Stopwatch.start();
      run(site, REPUBLISH, "--to-queue", queue);
      figures.put(REPUBLISH, backlog.count() / republishing.seconds());

      if (file.out().lines().count() != backlog.count()
          || site.amqp().depth(queue) != backlog.count()) {
        throw new IllegalStateException("the file or the queue does not have each message once");
      }
      return figures;
    } finally {
      site.amqp().onChannel(it -> it.queueDelete(queue));
    }
  }

  private static Result run(Site site, String... command) {
    try (Program program = BenchRelay.launcher(site).start(command)) {
      return program.awaitExit(Duration.ofMinutes(20)).ok();
    }
  }
}
