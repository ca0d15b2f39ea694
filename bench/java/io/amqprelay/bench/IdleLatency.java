package io.amqprelay.bench;

import com.fasterxml.jackson.databind.JsonNode;
import com.rabbitmq.client.Channel;
import io.amqprelay.bench.Workload.Queued;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Unchecked;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * One message at a time, published to an idle relay or written straight to its database, in turns.
 * Both are timed until CouchDB's {@code _changes} tells of the document.
 */
record IdleLatency(Workload backlog) implements Measurement {
  /** Time for the last write's aftermath to pass, and for the watch to be in place. */
  private static final int PAUSE_MILLIS = 15;

  @Override
  public Map<String, Double> take(BenchRelay relay, Scale scale) throws Exception {
    List<Double> relayed = new ArrayList<>();
    List<Double> direct = new ArrayList<>();
    try (BenchDatabase database = relay.messages();
        Queued empty = backlog.sized(0, 0).publish(relay.site());
        Channel channel = relay.site().amqp().connection().createChannel()) {
      relay.add(empty);
      String exchange = empty.queues().get(0);
      for (int n = 0; n < backlog.at(scale).count(); n++) {
        Message m = backlog.message(n);
        JsonNode document = relay.document(backlog, n);
        relayed.add(
            millisUntilHeld(
                database,
                () -> channel.basicPublish(exchange, m.routingKey(), m.properties(), m.body())));
        direct.add(
            millisUntilHeld(database, () -> database.couch().post(database.name(), document)));
      }
      relay.remove(empty);
    }
    return Map.of(
        "relay median", RoundFigures.median(relayed),
        "direct median", RoundFigures.median(direct),
        "relay 99th percentile", RoundFigures.percentile(relayed, 99),
        "direct 99th percentile", RoundFigures.percentile(direct, 99));
  }

  private static double millisUntilHeld(BenchDatabase database, Unchecked.Action write)
      throws Exception {
    String since = database.couch().get(database.name()).get("update_seq").asText();
    String watch = database.name() + "/_changes?feed=longpoll&since=" + since;
    CompletableFuture<Long> held =
        CompletableFuture.supplyAsync(
            () -> {
              if (database.couch().get(watch).get("results").isEmpty()) {
                throw new IllegalStateException("the message was not stored");
              }
              return System.nanoTime();
            });
    Thread.sleep(PAUSE_MILLIS);
    long sent = System.nanoTime();
    write.run();
    return (held.get() - sent) / 1e6;
  }
}
