package io.amqprelay.commands.cli;

import io.amqprelay.commands.log.Logging;
import java.util.concurrent.Callable;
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

  /** Returns the exit code. */
  abstract int run();
}
