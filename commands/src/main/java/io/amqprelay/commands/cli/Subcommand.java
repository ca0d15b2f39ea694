package io.amqprelay.commands.cli;

import io.amqprelay.commands.log.Logging;
import io.amqprelay.relay.history.History;
import java.util.concurrent.Callable;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** What every subcommand has: the connection options, a log level, and help. */
@Command(sortOptions = false, abbreviateSynopsis = true, footerHeading = "%nExample:%n")
abstract class Subcommand implements Callable<Integer> {
  @Mixin final ServerOptions servers = new ServerOptions();

  @Option(
      names = "--log-level",
      paramLabel = "LEVEL",
      order = 90,
      description = "debug (with stack traces), info, warn or error.")
  Logging.@Nullable Threshold logLevel;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      order = 99,
      description = "Show this help.")
  boolean help;

  @Override
  public final Integer call() {
    startLog();
    return run();
  }

  void startLog() {
    if (logLevel != null) {
      Logging.start(logLevel, Logging.Format.TEXT);
    }
  }

  /** Does work that the history records, under this process's user. */
  final <T> T recorded(String action, String what, LongSupplier count, Supplier<T> work) {
    return servers
        .installation()
        .history(warning -> ResultPrinter.note("warning: " + warning))
        .during(History.localUser(), action, what, count, work);
  }

  /** Returns the exit code. */
  abstract int run();
}
