package io.amqprelay.commands.cli;

import io.amqprelay.message.document.MessageEdit;
import io.amqprelay.message.select.Selection;
import io.amqprelay.relay.history.History;
import io.amqprelay.relay.replay.RepublishCursor;
import io.amqprelay.relay.replay.RepublishTarget;
import io.amqprelay.relay.replay.Republisher;
import io.amqprelay.store.MessageStore;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The command {@code republish}. */
@Command(
    description =
        "Sends stored messages back to RabbitMQ as they first were, oldest first. It needs no relay.",
    footer = {
      "  amqp-relay republish --match 'orders.*' --since 2h --to-queue billing --rate 100",
      "  amqp-relay republish --correlation-id order-123 --to-origin --dry-run"
    })
final class RepublishCommand extends Subcommand {
  @Mixin final SelectionOptions options = new SelectionOptions();
  @Mixin final DatabaseOption database = new DatabaseOption();
  @Mixin final SendingRun.Options sending = new SendingRun.Options();

  @Option(
      names = "--to-exchange",
      paramLabel = "EXCHANGE",
      order = 51,
      description = "Or to this exchange.")
  @Nullable String exchange;

  @Option(
      names = "--to-origin",
      order = 52,
      description =
          "Or each to the exchange it came through; one that has failed to where it failed.")
  boolean origin;

  @Option(
      names = "--resume",
      paramLabel = "CURSOR",
      order = 62,
      description = "Go on where the same command stopped.")
  @Nullable String resume;

  @Override
  int run() {
    Republisher.Settings settings =
        sending.settings(
            RepublishTarget.of(sending.queue, exchange, origin, "--"), MessageEdit.NONE);
    Selection selection = options.selection();
    RepublishCursor cursor = resume == null ? null : RepublishCursor.parse(resume, "--resume");
    MessageStore store = database.store(servers);
    try (SendingRun run = new SendingRun(this, sending, "republish", "republished")) {
      int code =
          run.run(
              new Republisher(store, selection, cursor, settings, run),
              History.describe(store.name(), selection) + ", to " + settings.target(),
              next -> "to go on, run the same command with --resume " + next);
      System.out.print(run.placesTable());
      if (run.foundNone()) {
        SelectionOptions.noteLiteralFeed(selection, "republish");
      }
      return code;
    }
  }
}
