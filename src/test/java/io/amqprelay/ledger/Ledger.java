package io.amqprelay.ledger;

import static java.util.stream.Collectors.joining;

import io.amqprelay.harness.Checkout;
import io.amqprelay.harness.Cluster;
import io.amqprelay.harness.ProgressLine;
import io.amqprelay.harness.ServerPair;
import io.amqprelay.harness.Site;
import io.amqprelay.ledger.Schedule.Step;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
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
      "With --cluster it starts three nodes of each server and three relays, kills, stalls, wipes"
          + " and drains nodes, and adds and removes listeners meanwhile.",
      "Exits 1 if a promise was broken, or a fault hit no message in flight."
    })
public final class Ledger implements Callable<Integer> {
  @Spec private CommandSpec spec;

  @Option(names = "--cluster", description = "Run on three nodes of each server.")
  private boolean cluster;

  @Option(
      names = "--messages",
      paramLabel = "N",
      showDefaultValue = Visibility.NEVER,
      description = "Messages to have confirmed. By default 500000, or 300000 on a cluster.")
  private Integer messages;

  @Option(names = "--faults", paramLabel = "N", description = "Faults to inject.")
  private int faults = 100;

  @Option(
      names = "--seed",
      paramLabel = "N",
      showDefaultValue = Visibility.NEVER,
      description = "Repeats an earlier run's schedule of faults. By default a new one.")
  private long seed = ThreadLocalRandom.current().nextInt(1_000_000);

  @Option(
      names = "--only",
      paramLabel = "FAULT",
      split = ",",
      showDefaultValue = Visibility.NEVER,
      description = "On a cluster, only these faults: ${COMPLETION-CANDIDATES}.",
      completionCandidates = ClusterFaultType.Names.class)
  private List<ClusterFaultType> only;

  @Option(
      names = "--one-node-each",
      description = "On a cluster, give each relay only one node of each server.")
  private boolean oneNodeEach;

  @Option(
      names = "--retention",
      paramLabel = "SECONDS",
      description = "Keep messages so long, in periods of 5 s. It should outlast each fault.")
  private Integer retention;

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
    if (messages == null) {
      messages = cluster ? 300_000 : 500_000;
    }
    if (!cluster && (only != null || oneNodeEach)) {
      throw new ParameterException(spec.commandLine(), "--only and --one-node-each need --cluster");
    }
    if (messages < 2 || faults < 0) {
      throw new ParameterException(
          spec.commandLine(), "--messages must be at least 2, and --faults at least 0");
    }
    if (retention != null && (retention < 10 || retention > 2_000)) {
      throw new ParameterException(spec.commandLine(), "--retention must be from 10 to 2000");
    }
    if (cluster) {
      return runOnCluster();
    }
    System.out.printf(
        "bin/ledger --messages %d --faults %d --seed %d%s%n",
        messages, faults, seed, retentionOption());
    LedgerReport report;
    ProgressLine progress = new ProgressLine();
    try (progress) {
      progress.show("starting RabbitMQ and CouchDB");
      try (ServerPair servers = ServerPair.start()) {
        report = run(servers, messages, Schedule.of(seed, faults), seed, retention, progress);
      }
    }
    System.out.printf("%n%s%nTook %s. The relays' logs: %s%n", report, progress.elapsed(), logs());
    return report.breaches().isEmpty() ? 0 : 1;
  }

  private String retentionOption() {
    return retention == null ? "" : " --retention " + retention;
  }

  /** Null without retention. */
  private static PeriodArchive archive(Site site, Integer keep) {
    return keep == null ? null : new PeriodArchive(site, Duration.ofSeconds(keep));
  }

  private int runOnCluster() {
    System.out.printf(
        "bin/ledger --cluster --messages %d --faults %d --seed %d%s%s%n",
        messages,
        faults,
        seed,
        only == null ? "" : only.stream().map(Enum::name).collect(joining(",", " --only ", "")),
        (oneNodeEach ? " --one-node-each" : "") + retentionOption());
    var steps =
        ClusterSchedule.of(seed, faults, only == null ? List.of(ClusterFaultType.values()) : only);
    Path log = logs().resolve("cluster-" + seed + ".log");
    try (ProgressLine progress = new ProgressLine()) {
      progress.show("starting three nodes each of RabbitMQ and CouchDB");
      try (Cluster servers =
              Cluster.start(
                  ClusterRun.RABBITMQ_CONF,
                  ClusterRun.RABBITMQ_ERL_ARGS,
                  ClusterRun.COUCHDB_INI,
                  ClusterRun.COUCHDB_VM_ARGS);
          Site site = new Site(servers);
          PeriodArchive archive = archive(site, retention);
          RunLog output = new RunLog(progress, site, log);
          ClusterRun run = new ClusterRun(servers, site, oneNodeEach, seed, output)) {
        ClusterRun.Outcome outcome = run.run(messages, steps, archive);
        System.out.printf(
            "%n%s%nTook %s. The relays' logs: %s%n", outcome, progress.elapsed(), log);
        return outcome.report().breaches().isEmpty() ? 0 : 1;
      }
    }
  }

  /** Half of the messages and faults with one relay, and the rest with two. */
  static LedgerReport run(
      ServerPair servers,
      int messages,
      List<Step> steps,
      long seed,
      Integer keep,
      ProgressLine progress)
      throws IOException {
    int half = (steps.size() + 1) / 2;
    List<Step> rest = steps.subList(half, steps.size());
    return phase(servers, 1, messages / 2, steps.subList(0, half), seed, keep, progress)
        .and(phase(servers, 2, messages - messages / 2, rest, seed, keep, progress));
  }

  private static LedgerReport phase(
      ServerPair servers,
      int relays,
      int messages,
      List<Step> steps,
      long seed,
      Integer keep,
      ProgressLine progress)
      throws IOException {
    String name = relays == 1 ? "one relay" : "two relays";
    try (Site site = new Site(servers);
        PeriodArchive archive = archive(site, keep);
        Phase phase =
            new Phase(
                site, ConsumerUnderTest.RELAY, relays, seed, s -> progress.show(name + ": " + s))) {
      try {
        LedgerReport report = phase.run(messages, steps, archive);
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
