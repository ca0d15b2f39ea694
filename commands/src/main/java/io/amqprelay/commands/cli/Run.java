package io.amqprelay.commands.cli;

import static java.util.Objects.requireNonNullElse;

import io.amqprelay.commands.log.Logging;
import io.amqprelay.commands.rpc.CommandQueue;
import io.amqprelay.commands.rpc.RelayMethods;
import io.amqprelay.relay.Relay;
import io.amqprelay.relay.remote.Daemon;
import io.amqprelay.relay.remote.Deadline;
import io.amqprelay.relay.store.Observer;
import java.time.Duration;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The daemon. */
@Command(
    description = "Runs a relay until it gets SIGTERM. It waits for servers that are not up yet.",
    footer = "  amqp-relay run --couchdb http://couch:5984 --amqp amqp://rabbit:5672")
final class Run extends Subcommand {
  private static final Logger log = LoggerFactory.getLogger(Run.class);

  /** Leaves a moment of the promised ten seconds for the JVM's own end. */
  private static final Duration STOP = Duration.ofSeconds(9);

  @Option(names = "--log-format", paramLabel = "FORMAT", description = "text (default) or json.")
  Logging.Format logFormat = Logging.Format.TEXT;

  @Override
  void startLog() {
    Logging.start(requireNonNullElse(logLevel, Logging.Threshold.INFO), logFormat);
  }

  @Override
  int run() {
    Thread.setDefaultUncaughtExceptionHandler(Run::crash);
    Relay relay = new Relay(servers.installation(), config -> List.of(), Observer.NONE);
    CommandQueue commands =
        new CommandQueue(relay, new RelayMethods(relay, () -> relay.status().toJson()));
    // In the order in which they stop.
    List<Runnable> stops = List.of(commands::close, relay::close);
    Thread hook = new Thread(() -> stop(stops), "stop");
    Runtime.getRuntime().addShutdownHook(hook);
    try {
      commands.start();
      relay.run();
      return 0;
    } catch (RuntimeException e) {
      Runtime.getRuntime().removeShutdownHook(hook);
      throw e;
    }
  }

  /** A relay that has lost a thread would hold messages for ever. Ended, it gives them back. */
  private static void crash(Thread thread, Throwable failure) {
    try {
      log.error("exiting, since the thread {} failed", thread.getName(), failure);
    } finally {
      Runtime.getRuntime().halt(1);
    }
  }

  private static void stop(List<Runnable> stops) {
    log.info("stopping");
    Thread stopping = Daemon.start("stopping", () -> stops.forEach(Runnable::run));
    Deadline.in(STOP).await(() -> !stopping.isAlive());
    log.info("stopped");
    // After a signal the JVM's own exit code would be 128 and more, which reads as a failure.
    Runtime.getRuntime().halt(0);
  }
}
