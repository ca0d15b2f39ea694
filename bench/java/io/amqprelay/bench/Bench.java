package io.amqprelay.bench;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import io.amqprelay.harness.Checkout;
import io.amqprelay.harness.ProgressLine;
import io.amqprelay.harness.ServerPair;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The command line of {@code bin/bench}. */
@Command(
    name = "bin/bench",
    sortOptions = false,
    description =
        "Starts a RabbitMQ and a CouchDB of its own, and measures the relay in turns with CouchDB's"
            + " own bulk rate (the ceiling) and with Apache Camel. Each figure is a median of"
            + " rounds, after a warm-up. Run it on an idle machine.",
    footer = {
      "%nJAVA_OPTS goes to the relay. To profile a row, with an absolute path:",
      "  JAVA_OPTS=-XX:StartFlightRecording=filename=$PWD/relay.jfr \\",
      "    bin/bench --only classic"
    })
public final class Bench implements Callable<Integer> {
  /** A compaction that one measurement set off would run during the next, and tax that one. */
  private static final String NO_COMPACTION =
      "[smoosh]\ndb_channels = upgrade_dbs\nview_channels = upgrade_views";

  static final class Names implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return BenchRows.all().stream().map(BenchRow::name).distinct().iterator();
    }
  }

  @Spec private CommandSpec spec;

  @Option(
      names = "--only",
      paramLabel = "NAME",
      split = ",",
      completionCandidates = Names.class,
      description = "Only these rows: ${COMPLETION-CANDIDATES}.")
  private List<String> only = new ArrayList<>();

  @Option(
      names = "--against",
      paramLabel = "JAR",
      description =
          "Only the classic drain and two queries, in turns with another build of the relay.")
  private Path against;

  @Option(
      names = "--rounds",
      paramLabel = "N",
      description = "Rounds for every row. By default five, and fewer for the long ones.")
  private Integer rounds;

  @Option(
      names = "--scale",
      paramLabel = "FACTOR",
      description = "Multiplies the message counts; 0.02 makes a quick trial run.")
  private double scale = 1;

  @Option(
      names = "--out",
      paramLabel = "DIR",
      description = "Where bench.json and bench.svg go. By default target/bench.")
  private Path out = Checkout.root().resolve("target/bench");

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  @SuppressWarnings("unused") // Picocli reads it.
  private boolean help;

  private final RoundFigures samples = new RoundFigures();
  private final ProgressLine progress = new ProgressLine();

  public static void main(String[] args) {
    System.exit(new CommandLine(new Bench()).execute(args));
  }

  @Override
  public Integer call() throws Exception {
    List<BenchRow> rows = chosenRows();
    Files.createDirectories(out);
    Map<String, List<Trial>> groups =
        rows.stream()
            .flatMap(BenchRow::trials)
            .distinct()
            .collect(groupingBy(Trial::group, LinkedHashMap::new, toList()));
    progress.show("starting RabbitMQ and CouchDB");
    try (progress;
        ServerPair servers = ServerPair.start("", NO_COMPACTION)) {
      for (List<Trial> trials : groups.values()) {
        try (BenchRelay relay = new BenchRelay(servers)) {
          alternate(trials, relay);
        } finally {
          trials.forEach(trial -> trial.measurement().close());
        }
      }
    }
    report(Results.of(rows, samples));
    return 0;
  }

  private List<BenchRow> chosenRows() {
    List<String> unknown = new ArrayList<>(only);
    unknown.removeAll(BenchRows.all().stream().map(BenchRow::name).toList());
    if (!unknown.isEmpty()) {
      throw new ParameterException(spec.commandLine(), "no row is called " + unknown.get(0));
    }
    if (!(scale > 0) || (rounds != null && rounds < 1)) {
      throw new ParameterException(spec.commandLine(), "--rounds and --scale must be above 0");
    }
    if (against != null) {
      if (!Files.isRegularFile(against)) {
        throw new ParameterException(spec.commandLine(), "--against: " + against + " is no file");
      }
      if (!only.isEmpty()) {
        throw new ParameterException(spec.commandLine(), "give --against or --only, not both");
      }
      return BenchRows.against(against);
    }
    return BenchRows.all().stream()
        .filter(row -> only.isEmpty() || only.contains(row.name()))
        .toList();
  }

  /** Round 0 is the warm-up. The order flips each round, so that a drift favours no trial. */
  private void alternate(List<Trial> trials, BenchRelay relay) throws Exception {
    List<Trial> order = new ArrayList<>(trials);
    for (int round = 0; !order.isEmpty(); round++) {
      for (Trial trial : order) {
        String title =
            "%s, %s, %s"
                .formatted(
                    trial.group(),
                    round == 0 ? "warm-up" : "round " + round + "/" + rounds(trial),
                    trial.name());
        progress.show(title + "...");
        Map<String, Double> figures = trial.measurement().take(relay, new Scale(scale, round == 0));
        if (round > 0) {
          samples.add(trial, figures);
          progress.show(title + ": " + describe(figures));
        }
      }
      int done = round;
      order.removeIf(trial -> rounds(trial) == done);
      Collections.reverse(order);
    }
  }

  private int rounds(Trial trial) {
    return rounds == null ? trial.rounds() : rounds;
  }

  private static String describe(Map<String, Double> figures) {
    return new TreeMap<>(figures)
        .entrySet().stream()
            .map(figure -> "%s %,.1f".formatted(figure.getKey(), figure.getValue()))
            .collect(joining(", "));
  }

  private void report(Results results) throws IOException {
    int cores = Runtime.getRuntime().availableProcessors();
    var json = results.json().put("scale", scale).put("cores", cores);
    json.put("java", Runtime.version().toString());
    Files.writeString(out.resolve("bench.json"), json.toPrettyString() + "\n");
    Files.writeString(out.resolve("bench.svg"), Chart.svg(results.lines()));
    System.out.printf("%n%s%n", results.table());
    if (scale != 1) {
      System.out.printf("At scale %s, which is not the size that the targets are for.%n", scale);
    }
    System.out.printf(
        "Took %s on %d cores. Every sample and the chart: %s%n", progress.elapsed(), cores, out);
  }
}
