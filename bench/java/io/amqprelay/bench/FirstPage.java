package io.amqprelay.bench;

import io.amqprelay.relay.couch.CouchClient;
import io.amqprelay.relay.read.FeedQuery;
import io.amqprelay.relay.read.Feeds;
import io.amqprelay.relay.server.Endpoint;
import io.amqprelay.relay.server.TlsTrust;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * The median time for a feed's last ten messages, in a database and in one with ten times the
 * documents. Both are filled and indexed once, and then asked in turns by the relay's own query.
 */
final class FirstPage implements Measurement {
  static final String SMALL = "small";
  static final String LARGE = "large";

  private static final int QUERIES = 200;

  private final Workload backlog;
  private List<BenchDatabase> databases = List.of();

  FirstPage(Workload backlog) {
    this.backlog = backlog;
  }

  @Override
  public Map<String, Double> take(BenchRelay relay, Scale scale) throws Exception {
    if (databases.isEmpty()) {
      int count = scale.of(backlog.count());
      databases =
          List.of(fill(relay, relay.elsewhere(), count), fill(relay, relay.messages(), 10 * count));
    }
    var endpoint = Endpoint.parse(relay.site().servers().couchUrl(), "CouchDB", "http", 80, 443);
    try (CouchClient couch = new CouchClient(endpoint, new TlsTrust(null))) {
      List<Double> small = new ArrayList<>();
      List<Double> large = new ArrayList<>();
      for (int n = 0; n < QUERIES; n++) {
        small.add(milliseconds(couch, databases.get(0), n));
        large.add(milliseconds(couch, databases.get(1), n));
      }
      return Map.of(SMALL, RoundFigures.median(small), LARGE, RoundFigures.median(large));
    }
  }

  private BenchDatabase fill(BenchRelay relay, BenchDatabase database, int count) throws Exception {
    Ceiling.write(database, count, n -> relay.document(backlog, n));
    database.queryFeed();
    return database;
  }

  private static double milliseconds(CouchClient couch, BenchDatabase database, int n) {
    Feeds feeds = new Feeds(couch.database(database.name()));
    Stopwatch query = Stopwatch.start();
    if (feeds.page(FeedQuery.newest(Workload.feed(n), 10)).messages().isEmpty()) {
      throw new IllegalStateException(Workload.feed(n) + " is empty; use a larger --scale");
    }
    return query.seconds() * 1_000;
  }
}
