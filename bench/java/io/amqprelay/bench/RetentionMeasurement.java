package io.amqprelay.bench;

import static io.amqprelay.harness.JsonNodes.json;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.bench.Workload.Queued;
import io.amqprelay.client.connect.Endpoint;
import io.amqprelay.client.connect.TlsTrust;
import io.amqprelay.harness.Site;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.relay.Installation;
import io.amqprelay.store.Appender;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.NewMessage;
import io.amqprelay.store.PageQuery;
import io.amqprelay.store.periods.Period;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What periods cost a drain and a page. */
final class RetentionMeasurement {
  static final String ONE = "one period";
  static final String MANY = "52 periods";

  private static final int PERIODS = 52;
  private static final int QUERIES = 200;

  private RetentionMeasurement() {}

  /** A drain into an empty period, by a listener that has a database name of its own. */
  static Measurement drain(Workload backlog) {
    return (relay, scale) -> {
      Site site = relay.site();
      String db = site.name("retained" + System.nanoTime());
      retain(site, "3650d", "3650d", db);
      String name = Period.at(Instant.now(), Duration.ofDays(3650)).nameUnder(db);
      var period = new BenchDatabase(site.couch(), name, List.of());
      await().atMost(Duration.ofMinutes(1)).until(() -> site.couch().exists(name + "-index/head"));
      long designs = period.size();
      int count = backlog.at(scale).count();
      try (Queued queued = backlog.at(scale).publish(site)) {
        relay.awaitIndexed(db);
        Stopwatch draining = Stopwatch.start();
        relay.add(queued, json("{db: '%s'}", db));
        period.awaitSize(designs + count);
        double rate = count / draining.seconds();
        relay.remove(queued);
        site.editConfig(config -> config.remove(List.of("retention", "allowed-dbs")));
        site.couch().delete(name);
        site.couch().delete(name + "-index");
        return Map.of(Trial.RATE, rate);
      }
    };
  }

  /** The median time for a feed's last ten messages, all in one period or spread over 52 weeks. */
  static Measurement firstPage(Workload backlog) {
    return (relay, scale) -> {
      Site site = relay.site();
      String one = site.name("one");
      String many = site.name("many");
      var endpoint = Endpoint.parse(site.servers().couchUrl(), "CouchDB", "http", 80, 443);
      var servers =
          Installation.of(endpoint, new TlsTrust(null), site.configDb(), settings -> null);
      try {
        if (!site.couch().exists(one)) {
          retain(site, "365d", "7d", one, many);
          fill(relay, servers, one, backlog, scale.of(backlog.count()), 1);
          fill(relay, servers, many, backlog, scale.of(backlog.count()), PERIODS);
        }
        relay.awaitIndexed(one, many);
        List<Double> inOne = new ArrayList<>();
        List<Double> inMany = new ArrayList<>();
        for (int i = 0; i < scale.timed(QUERIES); i++) {
          inOne.add(milliseconds(servers.messages(servers.config()).get(one), backlog.feed(i)));
          inMany.add(milliseconds(servers.messages(servers.config()).get(many), backlog.feed(i)));
        }
        return Map.of(ONE, RoundFigures.median(inOne), MANY, RoundFigures.median(inMany));
      } finally {
        servers.couch().close();
      }
    };
  }

  private static void retain(Site site, String keep, String period, String... names) {
    site.editConfig(
        config -> {
          for (String name : names) {
            config.withArrayProperty("allowed-dbs").add(name);
            config
                .withObjectProperty("retention")
                .set(name, json("{keep: '%s', period: '%s'}", keep, period));
          }
        });
  }

  private static void fill(
      BenchRelay relay, Installation servers, String db, Workload backlog, int count, int weeks) {
    var databases = servers.messages(servers.config()).get(db).appender(Appender.Observer.NONE);
    Instant start = Period.at(Instant.now(), Duration.ofDays(7)).start();
    List<NewMessage> batch = new ArrayList<>();
    for (int n = 0; n < count; n++) {
      long weeksAgo = weeks - 1 - (long) n * weeks / count;
      Instant time = start.minus(Duration.ofDays(7 * weeksAgo)).plusMillis(n);
      long seq = Period.seqOf(time);
      ObjectNode document =
          relay.document(backlog, n).put("seq", seq).put("received", time.toString());
      batch.add(new NewMessage(NewDocument.of(document, Map.of()), seq, true));
      if (batch.size() == 1_000 || n == count - 1) {
        databases.appendOrThrow(batch);
        batch.clear();
      }
    }
  }

  private static double milliseconds(MessageStore feeds, String feed) {
    Stopwatch query = Stopwatch.start();
    if (feeds.page(PageQuery.newest(feed, 10)).messages().isEmpty()) {
      throw new IllegalStateException(feed + " is empty; use a larger --scale");
    }
    return query.seconds() * 1_000;
  }
}
