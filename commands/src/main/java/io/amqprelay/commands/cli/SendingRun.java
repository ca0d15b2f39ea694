package io.amqprelay.commands.cli;

import io.amqprelay.config.RelaySettings;
import io.amqprelay.message.document.MessageEdit;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.replay.RepublishCursor;
import io.amqprelay.relay.replay.RepublishTarget;
import io.amqprelay.relay.replay.Republisher;
import io.amqprelay.relay.replay.SendCounts;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/**
 * A republish or a retry on a terminal. However it ends, by a failure or a signal too, it says how
 * far it got.
 */
final class SendingRun extends SendCounts implements AutoCloseable {
  private static final int STOP_SECONDS = 10;

  private final Subcommand command;
  private final Options options;
  private final String action;
  private final TerminalProgress progress;
  private final AtomicBoolean reported = new AtomicBoolean();

  /** The options of a command that sends. */
  static final class Options {
    @Option(
        names = "--to-queue",
        paramLabel = "QUEUE",
        order = 50,
        description = "Send to this queue, and no other.")
    @Nullable String queue;

    @Option(
        names = "--rate",
        paramLabel = "N",
        order = 60,
        description = "At most N messages a second.")
    double rate = Double.POSITIVE_INFINITY;

    @Option(
        names = "--dry-run",
        order = 61,
        description = "Send nothing; print how many would go where.")
    boolean dryRun;

    @Option(
        names = "--without-user-id",
        order = 63,
        description = "Leave out the property user_id, which the broker takes only from that user.")
    boolean withoutUserId;

    Republisher.Settings settings(RepublishTarget target, MessageEdit edit) {
      try {
        return new Republisher.Settings(target, rate, !withoutUserId, edit);
      } catch (ConfigException e) {
        throw new ConfigException("--" + e.getMessage());
      }
    }
  }

  /** {@code action} is a verb, and {@code done} its past tense. */
  SendingRun(Subcommand command, Options options, String action, String done) {
    this.command = command;
    this.options = options;
    this.action = action;
    progress = new TerminalProgress(options.dryRun ? "would " + action : done);
  }

  @Override
  public synchronized void sent(String id, boolean exact) {
    super.sent(id, exact);
    progress.add(1);
  }

  @Override
  public synchronized void skipped(String id, String reason) {
    super.skipped(id, reason);
    progress.note("skipped message " + id + ": " + reason);
  }

  @Override
  protected void onNewWarning(String warning) {
    progress.note("warning: " + warning);
  }

  /**
   * Returns the exit code.
   *
   * @param what for the history
   * @param howToGoOn from a run that has stopped
   */
  int run(Republisher republisher, String what, Function<RepublishCursor, String> howToGoOn) {
    boolean ended = true;
    // The broker returns an unroutable copy whole, and its header names the stored message.
    try (AmqpConnection connection =
        command
            .servers
            .namedOrConfiguredBroker()
            .open(action, () -> RelaySettings.LARGEST_MESSAGE)) {
      if (options.dryRun) {
        wouldGoTo(republisher.dryRun(connection));
        report(republisher, true, howToGoOn);
      } else {
        ended =
            untilSignal(
                republisher,
                howToGoOn,
                () ->
                    command.recorded(
                        action, what, this::sent, () -> republisher.publish(connection)));
      }
    }
    return SelectionOptions.noteUnjudged(republisher.unjudged())
            || toJson().path("skipped").asLong() > 0
            || !ended
        ? 1
        : 0;
  }

  private boolean untilSignal(
      Republisher republisher,
      Function<RepublishCursor, String> howToGoOn,
      BooleanSupplier publish) {
    CompletableFuture<Boolean> finished = new CompletableFuture<>();
    Runnable onSignal =
        () -> {
          republisher.stop();
          report(
              republisher,
              finished.completeOnTimeout(false, STOP_SECONDS, TimeUnit.SECONDS).join(),
              howToGoOn);
        };
    Runtime.getRuntime().addShutdownHook(new Thread(onSignal, "stop"));
    boolean ended = false;
    try {
      ended = publish.getAsBoolean();
      return ended;
    } finally {
      report(republisher, ended, howToGoOn);
      finished.complete(ended);
    }
  }

  private void report(
      Republisher republisher, boolean ended, Function<RepublishCursor, String> howToGoOn) {
    if (reported.getAndSet(true)) {
      return;
    }
    progress.close();
    progress.note(progress.summary());
    noteIfAny(
        "inexact",
        "%s had only the stored value, not the sender's exact bytes: stored by an earlier version, or edited in CouchDB");
    noteIfAny("may-have-repeated", "%s may have been sent before, by a retry that was cut off");
    noteIfAny("skipped", "skipped %s");
    RepublishCursor cursor = republisher.cursor();
    int repeats = republisher.publishedAfterCursor();
    if (!ended && repeats > 0) {
      progress.note("queues may have up to " + repeats + " more, which would be sent again");
    }
    if (!ended && cursor != null) {
      progress.note(howToGoOn.apply(cursor));
    }
  }

  private void noteIfAny(String count, String text) {
    long messages = toJson().path(count).asLong();
    if (messages > 0) {
      progress.note(text.formatted(TerminalProgress.messages(messages)));
    }
  }

  /** What a dry run would send where; empty after a real one. */
  String placesTable() {
    TextTable table = new TextTable().add("MESSAGES", "TO");
    places().forEach((place, count) -> table.add(count.toString(), place.toString()));
    return options.dryRun ? table.toString() : "";
  }

  /** Whether no message was selected. */
  boolean foundNone() {
    return sent() + toJson().path("skipped").asLong() == 0;
  }

  @Override
  public void close() {
    progress.close();
  }
}
