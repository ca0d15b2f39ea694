package io.amqprelay.ledger;

import io.amqprelay.harness.Checkout;
import io.amqprelay.harness.ProgressLine;
import io.amqprelay.harness.ServerPair;
import io.amqprelay.harness.Site;
import io.amqprelay.ledger.Schedule.Step;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help.Visibility;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The command line of {@code bin/ledger}. */
@Command(
    name = "bin/ledger",
    showDefaultValues = true,
    sortOptions = false,
    description = {
      "Starts a RabbitMQ and a CouchDB of its own, and publishes numbered messages to a classic, a"
          + " quorum and a stream queue while it kills the relay and the servers, and cuts and"
          + " stalls their connections. The first half has one relay, the second two. Then it"
          + " counts what CouchDB holds.",
      "Exits 1 if a promise was broken, or a fault hit no message in flight."
    })
public final class Ledger implements Callable<Integer> {
  @Spec private CommandSpec spec;

  @Option(names = "--messages", paramLabel = "N", description = "Messages to have confirmed.")
  private int messages = 500_000;

  @Option(names = "--faults", paramLabel = "N", description = "Faults to inject.")
  private int faults = 100;

  @Option(
      names = "--seed",
      paramLabel = "N",
      showDefaultValue = Visibility.NEVER,
      description = "Repeats an earlier run's schedule of faults. By default a new one.")
  private long seed = ThreadLocalRandom.current().nextInt(1_000_000);

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  @SuppressWarnings("unused") // Picocli reads it.
  private boolean help;

  public static void main(String[] args) {
    System.exit(new CommandLine(new Ledger()).execute(args));
  }

  @Override
  public Integer call() throws IOException {
    if (messages < 2 || faults < 0) {
      throw new ParameterException(
          spec.commandLine(), "--messages must be at least 2, and --faults at least 0");
    }
    System.out.printf("bin/ledger --messages %d --faults %d --seed %d%n", messages, faults, seed);
    LedgerReport report;
    ProgressLine progress = new ProgressLine();
    try (progress) {
      progress.show("starting RabbitMQ and CouchDB");
      try (ServerPair servers = ServerPair.start()) {
        report = run(servers, messages, Schedule.of(seed, faults), seed, progress);
      }
    }
    System.out.printf("%n%s%nTook %s. The relays' logs: %s%n", report, progress.elapsed(), logs());
    return report.breaches().isEmpty() ? 0 : 1;
  }

  /** Half of the messages and faults with one relay, and the rest with two. */
  static LedgerReport run(
      ServerPair servers, int messages, List<Step> steps, long seed, ProgressLine progress)
      throws IOException {
    int half = (steps.size() + 1) / 2;
    List<Step> rest = steps.subList(half, steps.size());
    return phase(servers, 1, messages / 2, steps.subList(0, half), seed, progress)
        .and(phase(servers, 2, messages - messages / 2, rest, seed, progress));
  }

  private static LedgerReport phase(
      ServerPair servers,
      int relays,
      int messages,
      List<Step> steps,
      long seed,
      ProgressLine progress)
      throws IOException {
    String name = relays == 1 ? "one relay" : "two relays";
    try (Site site = new Site(servers);
        Phase phase =
            new Phase(
                site, ConsumerUnderTest.RELAY, relays, seed, s -> progress.show(name + ": " + s))) {
      try {
        LedgerReport report = phase.run(messages, steps);
        // Else CouchDB would go on indexing it through the next phase.
        site.couch().delete(site.messageDb());
        return report;
      } finally {
        Files.writeString(Files.createDirectories(logs()).resolve(relays + ".log"), site.logs());
      }
    }
  }

  private static Path logs() {
    return Checkout.root().resolve("src/test/target/ledger");
  }
}
