package io.amqprelay.bench;

import static io.amqprelay.bench.BenchRow.Target.NONE;
import static io.amqprelay.bench.BenchRow.Target.atLeast;
import static io.amqprelay.bench.BenchRow.Target.atMost;

import io.amqprelay.harness.Checkout;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The rows of searches, counts, and what the index costs. */
final class SearchRows {
  private static final String READ = "CouchDB's read of all";

  private SearchRows() {}

  static List<BenchRow> search() {
    var trial = new Trial("search", "shop", 3, new SearchMeasurement());
    List<BenchRow> rows = new ArrayList<>();
    RowAdder add =
        (title, own, peer, other, target) ->
            rows.add(
                new BenchRow(
                    "search",
                    title,
                    trial.figure(own, "ms"),
                    peer,
                    trial.figure(other, "ms"),
                    target));
    for (String kind : List.of("word", "value", "filter")) {
      add.row("a rare " + kind + " in 200,000 events", kind, READ, "all documents", atMost(0.01));
      add.row(
          "a rare " + kind + " in 200,000 events", kind, "in 20,000", kind + " small", atMost(3));
    }
    add.row("find for a rare word, with its start", "command", READ, "all documents", NONE);
    add.row("a where on every message", "where", READ, "all documents", atMost(0.125));
    add.row("a count by a body field", "by", READ, "all documents", atMost(0.125));
    add.row("a count for each hour", "per", READ, "all documents", atMost(0.02));
    for (var row :
        List.of(
            List.of("a rare word", "word"),
            List.of("a rare filter", "filter"),
            List.of("a where on every message", "where"),
            List.of("a count by a body field", "by"),
            List.of("a count for each hour", "per"))) {
      add.row(row.get(0), row.get(1), "PostgreSQL", "sql " + row.get(1), NONE);
    }
    rows.add(
        new BenchRow(
            "search",
            "the index on disk, for each message",
            trial.figure("index", "B"),
            "the data",
            trial.figure("data", "B"),
            atMost(0.5)));
    return rows;
  }

  private interface RowAdder {
    void row(String title, String figure, String peer, String peersFigure, BenchRow.Target target);
  }

  static List<BenchRow> cost() {
    var trial =
        new Trial(
            "cost",
            "backlog",
            3,
            new CostMeasurement(new Workload(60_000, 200, "classic", 1, Workload.Ids.NONE)));
    return List.of(
        new BenchRow(
            "cost",
            "CouchDB's CPU for each message, until idle",
            trial.figure("cpu", "µs"),
            "the bare write",
            trial.figure("bare cpu", "µs"),
            atMost(2)),
        new BenchRow(
            "cost",
            "the drain",
            trial.rate(),
            "the bare write, no relay",
            trial.figure("bare", "/s"),
            atLeast(0.72)));
  }

  static List<BenchRow> against(Path jar) {
    var built = new Trial("look-ups", "this jar", 4, new LookUpMeasurement(Checkout.jar()));
    var other = new Trial("look-ups", "other jar", 4, new LookUpMeasurement(jar));
    return Stream.of(
            List.of("a feed's last ten", "feed"), List.of("a correlation id", "correlation"))
        .map(
            row ->
                new BenchRow(
                    "against",
                    row.get(0),
                    built.figure(row.get(1), "ms"),
                    jar.getFileName().toString(),
                    other.figure(row.get(1), "ms"),
                    atMost(2)))
        .toList();
  }
}
