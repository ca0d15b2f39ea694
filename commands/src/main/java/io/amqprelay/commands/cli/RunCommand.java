package io.amqprelay.commands.cli;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.concurrent.DaemonThreads;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.commands.daemon.HttpFrontEnd;
import io.amqprelay.commands.daemon.RelayProcess;
import io.amqprelay.commands.daemon.RelayVersion;
import io.amqprelay.commands.log.Logging;
import io.amqprelay.commands.rpc.CommandQueue;
import io.amqprelay.commands.rpc.RelayMethods;
import io.amqprelay.gateways.Address;
import io.amqprelay.gateways.auth.ApiKeys;
import io.amqprelay.http.auth.CorsOrigins;
import io.amqprelay.http.auth.TokenSecret;
import io.amqprelay.http.server.HttpAccess;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.relay.Installation;
import io.amqprelay.relay.Relay;
import io.amqprelay.relay.write.RelayObserver;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The daemon. */
@Command(
    description = "Runs a relay until it gets SIGTERM. It waits for servers that are not up yet.",
    footer = "  amqp-relay run --couchdb http://couch:5984 --amqp amqp://rabbit:5672")
final class RunCommand extends Subcommand {
  private static final Logger log = LoggerFactory.getLogger(RunCommand.class);

  /** Leaves a moment of the promised ten seconds for the JVM's own end. */
  private static final Duration STOP = Duration.ofSeconds(9);

  @Option(names = "--log-format", paramLabel = "FORMAT", description = "text (default) or json.")
  Logging.Format logFormat = Logging.Format.TEXT;

  @Option(
      names = "--http",
      paramLabel = "[HOST:]PORT",
      description = {
        "Serve /healthz, /readyz and /metrics; the host defaults to loopback.",
        "With RELAY_API_KEYS set, the API and the web page too."
      })
  @Nullable String http;

  @Option(
      names = "--cors-origin",
      paramLabel = "ORIGIN",
      split = ",",
      description = "Let this site's pages call the API, such as https://app.example. Repeatable.")
  List<String> corsOrigins = new ArrayList<>();

  @Option(
      names = "--access-log",
      description = "Log each read through the API, with the name of its key.")
  boolean accessLog;

  @Option(names = "--plugins", paramLabel = "DIR", description = "Load gateways from its jars too.")
  @Nullable Path plugins;

  @Override
  void startLog() {
    Logging.start(requireNonNullElse(logLevel, Logging.Threshold.INFO), logFormat);
  }

  @Override
  int run() {
    Thread.setDefaultUncaughtExceptionHandler(RunCommand::crash);
    if (http == null && (accessLog || !corsOrigins.isEmpty())) {
      throw new ConfigException(accessLog ? "--access-log" : "--cors-origin", "needs --http");
    }
    HttpFrontEnd frontEnd = http == null ? null : new HttpFrontEnd(Address.parse(http), access());
    Installation installation = servers.installation();
    log.info("amqp-relay {} is starting", RelayVersion.NUMBER);
    servers.warnings().forEach(warning -> log.warn("{}", warning));
    RelayObserver observer = frontEnd == null ? RelayObserver.NONE : frontEnd.observer();
    RelayProcess process =
        RelayProcess.of(installation, observer, plugins, frontEnd != null && frontEnd.hasApi());
    Relay relay = process.relay();
    Supplier<JsonNode> status = process::status;
    CommandQueue commands = new CommandQueue(relay, by -> new RelayMethods(relay, status, by));
    if (frontEnd != null) {
      frontEnd.serve(relay, commands, status, process.events());
    }
    // In the order in which they stop.
    List<Runnable> stops = List.of(commands::close, process::close);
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

  private HttpAccess access() {
    return new HttpAccess(
        ApiKeys.fromEnvironment(),
        TokenSecret.fromEnvironment(),
        CorsOrigins.parse(corsOrigins, "--cors-origin"),
        accessLog);
  }

  /** A relay that lost a thread would hold messages unacked for ever. Exiting requeues them. */
  private static void crash(Thread thread, Throwable failure) {
    try {
      log.error("exiting, since the thread {} failed", thread.getName(), failure);
    } finally {
      Runtime.getRuntime().halt(1);
    }
  }

  private static void stop(List<Runnable> stops) {
    log.info("stopping");
    Thread stopping = DaemonThreads.start("stopping", () -> stops.forEach(Runnable::run));
    Deadline.in(STOP).await(() -> !stopping.isAlive());
    log.info("stopped");
    // After a signal the JVM's own exit code would be 128 and more, which reads as a failure.
    Runtime.getRuntime().halt(0);
  }
}
