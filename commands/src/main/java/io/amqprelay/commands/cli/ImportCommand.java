package io.amqprelay.commands.cli;

import static java.util.Objects.requireNonNullElse;

import io.amqprelay.config.Config;
import io.amqprelay.message.command.DatabaseName;
import io.amqprelay.relay.Installation;
import io.amqprelay.relay.retention.MessageDatabases;
import io.amqprelay.relay.transfer.MessageImport;
import io.amqprelay.relay.write.DirectWrites.Result;
import java.util.EnumMap;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** The command {@code import}. */
@Command(
    description =
        "Stores an export's messages, each in its first place in its feeds, and once however often"
            + " it runs. It needs no relay.",
    footer = {
      "  amqp-relay import all.ndjson",
      "  gunzip < day.gz | amqp-relay import - --db audit"
    })
final class ImportCommand extends Subcommand {
  @Parameters(paramLabel = "FILE", description = "What export wrote, or - for the standard input.")
  String file = "";

  @Mixin final DatabaseOption database = new DatabaseOption();

  private final Map<Result.Kind, Long> counts = new EnumMap<>(Result.Kind.class);

  @Override
  int run() {
    Installation installation = servers.installation();
    // Needed with --db too, since it says whether that database has periods.
    Config config = installation.savedConfig();
    String name = requireNonNullElse(database.db, config.settings().messageDb());
    DatabaseName.check(name, "--db");
    MessageDatabases databases = installation.databases(config, name);
    boolean existed = databases.plainExists();
    try (TerminalProgress progress = new TerminalProgress("read")) {
      MessageImport lines =
          new MessageImport(databases::store, (line, result) -> count(line, result, progress));
      try {
        if (!InputFile.stream(file, "FILE", lines::run)) {
          progress.note("gave up after too many bad lines");
        }
      } finally {
        if (!counts.isEmpty()) {
          progress.note(summary(name));
        }
      }
      if (counts.isEmpty()) {
        progress.note("the file is empty");
      } else if (!existed && databases.plainExists()) {
        progress.note("created the database " + name);
      }
    }
    return counts.containsKey(Result.Kind.REFUSED) ? 1 : 0;
  }

  private void count(long line, Result result, TerminalProgress progress) {
    counts.merge(result.kind(), 1L, Long::sum);
    progress.add(1);
    if (result.kind() == Result.Kind.REFUSED) {
      progress.note("line " + line + ": " + result.reason());
    }
  }

  private String summary(String name) {
    String stored = TerminalProgress.messages(counts.getOrDefault(Result.Kind.STORED, 0L));
    return "stored "
        + stored
        + " in "
        + name
        + ifAny(Result.Kind.EXISTS, "there already")
        + ifAny(Result.Kind.EXPIRED, "left out as older than keep")
        + ifAny(Result.Kind.REFUSED, "bad lines");
  }

  private String ifAny(Result.Kind kind, String words) {
    return counts.containsKey(kind) ? "; " + words + ": " + counts.get(kind) : "";
  }
}
