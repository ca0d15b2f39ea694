package io.amqprelay.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.JsonNodes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** CouchDB's own rate: the relay's documents, ready serialised, sent straight to _bulk_docs. */
final class Ceiling {
  private static final int BATCH = 1_000;
  private static final int IN_FLIGHT = 2;

  private Ceiling() {}

  static Measurement of(Workload backlog) {
    return (relay, scale) -> {
      try (BenchDatabase database = relay.elsewhere()) {
        return write(database, backlog.at(scale).count(), n -> relay.document(backlog, n));
      }
    };
  }

  static Measurement thenQuery(Workload backlog) {
    return (relay, scale) -> {
      try (BenchDatabase database = relay.elsewhere()) {
        write(database, backlog.at(scale).count(), n -> relay.document(backlog, n));
        return Map.of(BenchDatabase.FIRST_QUERY, database.queryFeed());
      }
    };
  }

  /** Writes into the database as it is, and leaves the documents there. */
  static Map<String, Double> write(
      BenchDatabase database, int count, IntFunction<JsonNode> documents)
      throws InterruptedException {
    List<Callable<Object>> requests = new ArrayList<>();
    for (int first = 0; first < count; first += BATCH) {
      var batch = JsonNodes.MAPPER.createObjectNode();
      IntStream.range(first, Math.min(count, first + BATCH))
          .mapToObj(documents)
          .forEach(batch.putArray("docs")::add);
      byte[] bytes = batch.toString().getBytes(UTF_8);
      requests.add(() -> database.couch().send("POST", database.name() + "/_bulk_docs", bytes));
    }
    long wanted = database.size() + count;
    ExecutorService senders = Executors.newFixedThreadPool(IN_FLIGHT);
    Stopwatch writing = Stopwatch.start();
    senders.invokeAll(requests);
    double rate = count / writing.seconds();
    senders.shutdown();
    if (database.size() != wanted) {
      throw new IllegalStateException("CouchDB did not store every document");
    }
    return Map.of(Trial.RATE, rate);
  }
}
