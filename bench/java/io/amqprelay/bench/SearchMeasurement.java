package io.amqprelay.bench;

import io.amqprelay.harness.Checkout;
import io.amqprelay.harness.Site;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/**
 * Searches and counts over HTTP, beside CouchDB's own read of all documents and PostgreSQL's {@code
 * jsonb}. The databases are filled once.
 */
final class SearchMeasurement implements Measurement {
  static final int EVENTS = 200_000;

  private ShopArchive large;
  private ShopArchive small;
  private PostgresPeer postgres;

  @Override
  public Map<String, Double> take(BenchRelay groups, Scale scale) throws Exception {
    if (large == null) {
      Path launcher = Checkout.root().resolve("bin/amqp-relay");
      large = new ShopArchive(groups.site().servers(), launcher, scale.of(EVENTS));
      small = new ShopArchive(groups.site().servers(), launcher, scale.of(EVENTS / 10));
      postgres = new PostgresPeer(large.count);
    }
    Map<String, Double> figures = new HashMap<>();
    Site site = large.relay.site();
    int order = ShopEvents.order(large.count / 3);
    Map.of("word", "q=", "value", "value=", "filter", "filter=order%3D")
        .forEach(
            (name, parameter) -> {
              figures.put(
                  name, large.median(20, 5, n -> "/messages?" + parameter + ShopEvents.order(n)));
              figures.put(
                  name + " small",
                  small.median(20, 5, n -> "/messages?" + parameter + ShopEvents.order(n)));
            });
    figures.put("where", large.millisecondsOfPages("/messages?where=body.total%3C0", 0));
    figures.put("by", large.millisecondsOfCount("by=body.reason"));
    figures.put("per", large.millisecondsOfCount("per=1h"));
    if (scale.warmUp()) {
      return figures;
    }
    figures.put(
        "command",
        milliseconds(() -> BenchRelay.launcher(site).run("find", String.valueOf(order)).ok()));
    figures.put(
        "all documents",
        milliseconds(() -> site.couch().bytes(site.messageDb() + "/_all_docs?include_docs=true")));
    figures.put(
        "data", site.couch().get(site.messageDb()).at("/sizes/file").asDouble() / large.count);
    figures.put(
        "index",
        site.couch().get(site.messageDb() + "-index").at("/sizes/file").asDouble() / large.count);
    figures.put(
        "sql word",
        postgres.milliseconds("select id from events where body::text like '%" + order + "%'"));
    figures.put(
        "sql filter",
        postgres.milliseconds("select id from events where body->>'order' = '" + order + "'"));
    figures.put(
        "sql where",
        postgres.milliseconds("select id from events where (body->>'total')::numeric < 0"));
    figures.put(
        "sql by", postgres.milliseconds("select body->>'reason', count(*) from events group by 1"));
    figures.put(
        "sql per",
        postgres.milliseconds(
            "select date_trunc('hour', received), count(*) from events group by 1"));
    return figures;
  }

  private static double milliseconds(Runnable work) {
    Stopwatch running = Stopwatch.start();
    work.run();
    return running.seconds() * 1_000;
  }

  @Override
  public void close() {
    try (var unused = large;
        var unusedSmall = small;
        var unusedPeer = postgres) {
      large = null;
    }
  }
}
