package io.amqprelay.commands.cli;

import io.amqprelay.message.select.Selection;
import io.amqprelay.relay.history.History;
import io.amqprelay.relay.transfer.MessageExport;
import io.amqprelay.relay.transfer.SelectionPass;
import io.amqprelay.store.MessageStore;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.OutputStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** The command {@code export}. */
@Command(
    description =
        "Writes stored messages as NDJSON, oldest first and with large bodies. It needs no relay.",
    footer = {
      "  amqp-relay export > all.ndjson",
      "  amqp-relay export --match 'orders.*' --since 2026-12-24 --until 2026-12-24 | gzip > day.gz"
    })
final class ExportCommand extends Subcommand {
  @Mixin final SelectionOptions options = new SelectionOptions();
  @Mixin final DatabaseOption database = new DatabaseOption();

  @Override
  int run() {
    Selection selection = options.selection();
    MessageStore store = database.store(servers);
    SelectionPass pass = SelectionPass.upToNewest(store, selection);
    // System.out would hide a full disk.
    OutputStream out = new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 1 << 16);
    try (TerminalProgress progress = new TerminalProgress("exported")) {
      recorded(
          "export",
          History.describe(store.name(), selection),
          progress::count,
          () -> {
            new MessageExport(pass, store.states(), out).run(() -> progress.add(1));
            return true;
          });
      progress.note(progress.summary());
      if (progress.count() == 0) {
        SelectionOptions.noteLiteralFeed(selection, "export");
      }
    }
    return SelectionOptions.noteUnjudged(pass.unjudged()) ? 1 : 0;
  }
}
