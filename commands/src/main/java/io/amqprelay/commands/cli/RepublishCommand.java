package io.amqprelay.commands.cli;

import io.amqprelay.config.RelaySettings;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.select.Selection;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.transfer.RepublishCursor;
import io.amqprelay.relay.transfer.RepublishTarget;
import io.amqprelay.relay.transfer.Republisher;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The command {@code republish}. */
@Command(
    description = "Sends stored messages back to RabbitMQ, oldest first. It needs no relay.",
    footer = {
      "  amqp-relay republish --match 'orders.*' --since 2h --to-queue billing --rate 100",
      "  amqp-relay republish --db dead-letters --to-origin --dry-run"
    })
final class RepublishCommand extends Subcommand {
  private static final double SLOWEST_RATE = 0.001;
  private static final int STOP_SECONDS = 10;

  @Option(names = "--to-queue", paramLabel = "QUEUE", description = "To this queue, and no other.")
  @Nullable String queue;

  @Option(names = "--to-exchange", paramLabel = "EXCHANGE", description = "Or to this exchange.")
  @Nullable String exchange;

  @Option(
      names = "--to-origin",
      description =
          "Or each to the exchange it came through; a dead letter to the queue it died in.")
  boolean origin;

  @Mixin final SelectionOptions options = new SelectionOptions();
  @Mixin final DatabaseOption database = new DatabaseOption();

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
      names = "--resume",
      paramLabel = "CURSOR",
      order = 62,
      description = "Go on where the same command stopped.")
  @Nullable String resume;

  @Option(
      names = "--without-user-id",
      order = 63,
      description = "Leave out the property user_id, which the broker takes only from that user.")
  boolean withoutUserId;

  private final AtomicBoolean reported = new AtomicBoolean();
  private final AtomicLong skipped = new AtomicLong();
  private final AtomicLong inexact = new AtomicLong();

  @Override
  int run() {
    if (!(rate >= SLOWEST_RATE)) {
      throw new ConfigException("--rate", "must be at least " + SLOWEST_RATE);
    }
    Republisher.Settings settings = new Republisher.Settings(target(), rate, !withoutUserId);
    Selection selection = options.selection();
    RepublishCursor cursor = resume == null ? null : RepublishCursor.parse(resume, "--resume");
    // The broker returns an unroutable copy whole, and its header names the stored message.
    try (AmqpConnection connection =
            servers
                .namedOrConfiguredBroker()
                .open("republish", () -> RelaySettings.LARGEST_MESSAGE);
        TerminalProgress progress =
            new TerminalProgress(dryRun ? "would republish" : "republished")) {
      Republisher republisher =
          new Republisher(database.store(servers), selection, cursor, settings, observer(progress));
      boolean ended = true;
      if (dryRun) {
        var counts = republisher.dryRun(connection);
        summarize(progress);
        TextTable table = new TextTable().add("MESSAGES", "TO");
        counts.forEach((place, count) -> table.add(count.toString(), place.toString()));
        System.out.print(table);
      } else {
        ended = publishUntilSignal(republisher, connection, progress);
      }
      if (skipped.get() == 0 && progress.count() == 0) {
        SelectionOptions.noteLiteralFeed(selection, "republish");
      }
      return SelectionOptions.noteUnjudged(republisher.unjudged()) || skipped.get() > 0 || !ended
          ? 1
          : 0;
    }
  }

  private RepublishTarget target() {
    if (Stream.of(queue != null, exchange != null, origin).filter(given -> given).count() != 1) {
      throw new ConfigException("give one of --to-queue, --to-exchange and --to-origin");
    } else if (queue != null) {
      Fields.checkName(queue, "--to-queue");
      if (queue.isEmpty()) {
        throw new ConfigException("--to-queue", "must name a queue");
      }
      return RepublishTarget.queue(queue);
    } else if (exchange != null) {
      Fields.checkName(exchange, "--to-exchange");
      return RepublishTarget.exchange(exchange);
    }
    return RepublishTarget.origin();
  }

  private Republisher.Observer observer(TerminalProgress progress) {
    return new Republisher.Observer() {
      @Override
      public void sent(boolean exact) {
        progress.add(1);
        inexact.addAndGet(exact ? 0 : 1);
      }

      @Override
      public void skipped(String id, String reason) {
        skipped.incrementAndGet();
        progress.note("skipped message " + id + ": " + reason);
      }
    };
  }

  /** However it ends, by a failure or a signal too, it says how far it got. */
  private boolean publishUntilSignal(
      Republisher republisher, AmqpConnection connection, TerminalProgress progress) {
    CompletableFuture<Boolean> finished = new CompletableFuture<>();
    Runnable onSignal =
        () -> {
          republisher.stop();
          report(
              republisher,
              progress,
              finished.completeOnTimeout(false, STOP_SECONDS, TimeUnit.SECONDS).join());
        };
    Runtime.getRuntime().addShutdownHook(new Thread(onSignal, "stop"));
    boolean ended = false;
    try {
      ended = republisher.publish(connection);
      return ended;
    } finally {
      report(republisher, progress, ended);
      finished.complete(ended);
    }
  }

  private void summarize(TerminalProgress progress) {
    progress.note(progress.summary());
    if (inexact.get() > 0) {
      progress.note(
          TerminalProgress.messages(inexact.get())
              + " had only the stored value, not the sender's exact bytes: stored by an earlier version, or edited in CouchDB");
    }
    if (skipped.get() > 0) {
      progress.note("skipped " + TerminalProgress.messages(skipped.get()));
    }
  }

  private void report(Republisher republisher, TerminalProgress progress, boolean ended) {
    if (reported.getAndSet(true)) {
      return;
    }
    progress.close();
    summarize(progress);
    RepublishCursor cursor = republisher.cursor();
    int repeats = republisher.publishedAfterCursor();
    if (!ended && repeats > 0) {
      progress.note("queues may have up to " + repeats + " more, which would be sent again");
    }
    if (!ended && cursor != null) {
      progress.note("to go on, run the same command with --resume " + cursor);
    }
  }
}
