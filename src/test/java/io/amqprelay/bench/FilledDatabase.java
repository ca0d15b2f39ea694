package io.amqprelay.bench;

import io.amqprelay.harness.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/**
 * Measurements into a database that the listener itself has filled. They all take turns on that one
 * database, and its index is brought up to date before each, so all meet the same conditions.
 */
final class FilledDatabase {
  private final Backlog filling;
  private final Random random = new Random(1);
  private List<String> ids = List.of();

  FilledDatabase(Backlog filling) {
    this.filling = filling;
  }

  Measurement drain(Backlog backlog) {
    return onceFilled((lab, scale) -> Drain.run(lab, backlog.at(scale)));
  }

  Measurement orderedWrites(Backlog backlog) {
    return onceFilled(
        (lab, scale) ->
            Ceiling.write(
                lab.messages(), backlog.at(scale).count(), n -> lab.document(backlog, n)));
  }

  /**
   * Each new id is a neighbour of a random old one, so they scatter whatever the relay's scheme.
   */
  Measurement scatteredWrites(Backlog backlog) {
    return onceFilled(
        (lab, scale) ->
            Ceiling.write(
                lab.messages(),
                backlog.at(scale).count(),
                n -> lab.document(backlog, n).put("_id", scatteredId())));
  }

  /** Scattered ids, sorted within each window of so many, and sent in batches of the given size. */
  Measurement sortedWrites(Backlog backlog, int window, int batch) {
    return onceFilled(
        (lab, scale) -> {
          int count = backlog.at(scale).count();
          List<String> sorted = new ArrayList<>();
          while (sorted.size() < count) {
            Stream.generate(this::scatteredId)
                .limit(Math.min(window, count - sorted.size()))
                .sorted()
                .forEach(sorted::add);
          }
          return Ceiling.write(
              lab.messages(),
              count,
              n -> lab.document(backlog, n).put("_id", sorted.get(n)),
              batch,
              () -> {});
        });
  }

  /** Ordered ids, after asking for as many scattered ones. Two writers could both find none. */
  Measurement lookedUpWrites(Backlog backlog) {
    return onceFilled(
        (lab, scale) -> {
          Database database = lab.messages();
          return Ceiling.write(
              database,
              backlog.at(scale).count(),
              n -> lab.document(backlog, n),
              Ceiling.BATCH,
              () -> database.lookUp(Stream.generate(this::scatteredId).limit(Ceiling.BATCH)));
        });
  }

  private String scatteredId() {
    return Lab.withEnding(ids.get(random.nextInt(ids.size())), random.nextInt());
  }

  private Measurement onceFilled(Measurement measurement) {
    return (lab, scale) -> {
      Database database = lab.messages();
      if (ids.isEmpty()) {
        Drain.run(lab, filling.sized(scale.of(filling.count()), filling.bodyBytes()));
        var rows = database.couch().get(database.name() + "/_all_docs").get("rows");
        ids = Json.texts(rows, "/id").stream().filter(id -> !id.startsWith("_design/")).toList();
      }
      database.queryFeed();
      return measurement.take(lab, scale);
    };
  }
}
