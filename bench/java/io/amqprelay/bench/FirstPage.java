package io.amqprelay.bench;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.concurrent.RelayClock;
import io.amqprelay.client.connect.Endpoint;
import io.amqprelay.client.connect.TlsTrust;
import io.amqprelay.client.couch.CouchClient;
import io.amqprelay.config.Config;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.select.Selection;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.PageQuery;
import io.amqprelay.store.open.MessageStores;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The median time for a selection's last ten messages, in a database and in one with ten times the
 * documents. Both are filled and indexed once, and then asked in turns by the relay's own query.
 */
final class FirstPage implements Measurement {
  /** What is asked for. */
  enum Question {
    FEED,
    CORRELATION_ID,
    PATTERN;

    String small() {
      return name() + " small";
    }

    String large() {
      return name() + " large";
    }
  }

  private static final RelaySettings LAZY =
      Config.read(Json.object().put("feed-view", "lazy")).settings();
  private static final int QUERIES = 200;

  /** So many messages in a row share a correlation id. */
  private static final int CORRELATED = 5;

  private final Workload backlog;
  private final List<Question> questions;
  private List<BenchDatabase> databases = List.of();

  FirstPage(Workload backlog, Question... questions) {
    this.backlog = backlog;
    this.questions = List.of(questions);
  }

  @Override
  public Map<String, Double> take(BenchRelay relay, Scale scale) throws Exception {
    int count = scale.of(backlog.count());
    if (databases.isEmpty()) {
      databases = List.of(relay.elsewhere(), relay.messages());
      fill(relay, databases.get(0), count);
      fill(relay, databases.get(1), 10 * count);
      String small = databases.get(0).name();
      relay
          .site()
          .editConfig(config -> config.put("feed-view", "lazy").putArray("allowed-dbs").add(small));
      relay.awaitIndexed(small, databases.get(1).name());
    }
    var endpoint = Endpoint.parse(relay.site().servers().couchUrl(), "CouchDB", "http", 80, 443);
    Map<String, Double> figures = new HashMap<>();
    try (CouchClient couch = new CouchClient(endpoint, new TlsTrust(null))) {
      MessageStores stores = new MessageStores(couch, RelayClock.SYSTEM);
      for (Question question : questions) {
        List<Double> small = new ArrayList<>();
        List<Double> large = new ArrayList<>();
        for (int i = 0; i < scale.timed(QUERIES); i++) {
          small.add(
              milliseconds(stores, databases.get(0), selection(question, i * count / QUERIES)));
          large.add(
              milliseconds(
                  stores, databases.get(1), selection(question, i * 10 * count / QUERIES)));
        }
        figures.put(question.small(), RoundFigures.median(small));
        figures.put(question.large(), RoundFigures.median(large));
      }
    }
    return figures;
  }

  private void fill(BenchRelay relay, BenchDatabase database, int count) throws Exception {
    Ceiling.write(
        database,
        count,
        n -> {
          ObjectNode document = relay.document(backlog, n).put("feed", feed(n));
          document.withObjectProperty("properties").put("correlation_id", correlationId(n));
          return document;
        });
  }

  /** A tenth of the feeds are under {@code orders}. */
  private String feed(int n) {
    return n % 10 == 9 ? backlog.feed(n).replace("user.", "orders.") : backlog.feed(n);
  }

  private static String correlationId(int n) {
    return "order-" + n / CORRELATED;
  }

  /** One that has at least one message, and the nth unless it is the pattern. */
  private Selection selection(Question question, int n) {
    return switch (question) {
      case FEED -> Selection.ofFeed(feed(n));
      case CORRELATION_ID -> Selection.ALL.withIds(correlationId(n), null);
      case PATTERN -> Selection.ALL.withPatterns(List.of("orders.*"), "match");
    };
  }

  private static double milliseconds(
      MessageStores stores, BenchDatabase database, Selection selection) {
    MessageStore feeds = stores.open(database.name(), () -> LAZY);
    Stopwatch query = Stopwatch.start();
    if (feeds.page(new PageQuery(selection, 10, null, true)).messages().isEmpty()) {
      throw new IllegalStateException(selection + " is empty; use a larger --scale");
    }
    return query.seconds() * 1_000;
  }
}
