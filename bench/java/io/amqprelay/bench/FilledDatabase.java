package io.amqprelay.bench;

import io.amqprelay.harness.JsonNodes;
import java.util.List;
import java.util.Random;

/**
 * Measurements into a database that the listener itself has filled. They all take turns on that one
 * database, and its index is brought up to date before each, so all meet the same conditions.
 */
final class FilledDatabase {
  private final Workload filling;
  private final Random random = new Random(1);
  private List<String> ids = List.of();

  FilledDatabase(Workload filling) {
    this.filling = filling;
  }

  Measurement drain(Workload backlog) {
    return onceFilled((relay, scale) -> DrainMeasurement.run(relay, backlog.at(scale)));
  }

  Measurement orderedWrites(Workload backlog) {
    return onceFilled(
        (relay, scale) ->
            Ceiling.write(
                relay.messages(), backlog.at(scale).count(), n -> relay.document(backlog, n)));
  }

  /**
   * Each new id is a neighbour of a random old one, so they scatter whatever the relay's scheme.
   */
  Measurement scatteredWrites(Workload backlog) {
    return onceFilled(
        (relay, scale) ->
            Ceiling.write(
                relay.messages(),
                backlog.at(scale).count(),
                n -> relay.document(backlog, n).put("_id", scatteredId())));
  }

  private String scatteredId() {
    return BenchRelay.withEnding(ids.get(random.nextInt(ids.size())), random.nextInt());
  }

  private Measurement onceFilled(Measurement measurement) {
    return (relay, scale) -> {
      BenchDatabase database = relay.messages();
      if (ids.isEmpty()) {
        DrainMeasurement.run(relay, filling.sized(scale.of(filling.count()), filling.bodyBytes()));
        var rows = database.couch().get(database.name() + "/_all_docs").get("rows");
        ids =
            JsonNodes.texts(rows, "/id").stream().filter(id -> !id.startsWith("_design/")).toList();
      }
      database.queryFeed();
      relay.awaitIndexed(database.name());
      return measurement.take(relay, scale);
    };
  }
}
