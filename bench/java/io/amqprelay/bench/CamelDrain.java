package io.amqprelay.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.amqprelay.bench.Workload.Queued;
import io.amqprelay.harness.Checkout;
import io.amqprelay.harness.Program;
import io.amqprelay.harness.ServerPair;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;

/**
 * Apache Camel drains a backlog, in a JVM of its own with default flags. Its warm-up finds the best
 * consumer count. The route is in {@code bench/camel}.
 */
final class CamelDrain implements Measurement {
  private static final List<Integer> CONSUMER_COUNTS = List.of(1, 4, 16, 64);
  private static final String MODULE = "bench/camel";

  private final Workload backlog;
  private Process camel;
  private PrintStream commands;
  private BufferedReader answers;
  private int best;

  CamelDrain(Workload backlog) {
    this.backlog = backlog;
  }

  @Override
  public Map<String, Double> take(BenchRelay relay, Scale scale) throws Exception {
    if (camel == null) {
      Program.run(List.of("mvn", "-B", "-q", "-Pcamel", "-pl", MODULE, "compile"), Map.of()).ok();
      start(relay.site().servers());
      best = bestConsumerCount(relay, backlog.sized(scale.of(backlog.count() / 8), 200));
      // A new JVM, so that the search's threads do not count towards its memory.
      close();
      start(relay.site().servers());
    }
    return drain(relay, backlog.at(scale), best);
  }

  private int bestConsumerCount(BenchRelay relay, Workload sample) throws Exception {
    drain(relay, sample, 4);
    int fastest = 0;
    double highest = 0;
    for (int consumers : CONSUMER_COUNTS) {
      double rate = drain(relay, sample, consumers).get(Trial.RATE);
      if (rate > highest) {
        highest = rate;
        fastest = consumers;
      }
    }
    return fastest;
  }

  private Map<String, Double> drain(BenchRelay relay, Workload messages, int consumers)
      throws Exception {
    try (BenchDatabase database = relay.elsewhere();
        Queued queued = messages.publish(relay.site())) {
      Stopwatch draining = Stopwatch.start();
      commands.println(queued.queues().get(0) + " " + database.name() + " " + consumers);
      database.awaitSize(messages.count());
      double rate = messages.count() / draining.seconds();
      double resident = Memory.resident(camel.pid());
      commands.println("stop");
      awaitIdle();
      return Map.of(Trial.RATE, rate, Memory.RESIDENT, resident, "consumers", (double) consumers);
    }
  }

  private void start(ServerPair servers) throws IOException {
    var target = Checkout.root().resolve(MODULE).resolve("target");
    camel =
        new ProcessBuilder(
                Memory.jdkTool("java"),
                "-cp",
                target.resolve("classes") + ":" + target.resolve("dependency") + "/*",
                "io.amqprelay.camel.CamelPeer",
                servers.amqpUrl(),
                servers.couchUrl())
            .redirectError(target.resolve("camel.log").toFile())
            .start();
    commands = new PrintStream(camel.getOutputStream(), true, UTF_8);
    answers = camel.inputReader(UTF_8);
    awaitIdle();
  }

  private void awaitIdle() throws IOException {
    if (!"idle".equals(answers.readLine())) {
      throw new IOException("Camel failed; see " + MODULE + "/target/camel.log");
    }
  }

  @Override
  public void close() {
    if (camel != null) {
      camel.destroyForcibly().onExit().join();
    }
  }
}
