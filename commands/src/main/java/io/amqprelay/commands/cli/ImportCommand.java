package io.amqprelay.commands.cli;

import static java.util.Objects.requireNonNullElse;

import io.amqprelay.config.Config;
import io.amqprelay.message.command.DatabaseName;
import io.amqprelay.message.template.FeedName;
import io.amqprelay.relay.Installation;
import io.amqprelay.relay.transfer.MessageImport;
import io.amqprelay.store.AppendOutcome;
import io.amqprelay.store.Appender;
import io.amqprelay.store.MessageStore;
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

  private final Map<AppendOutcome.Kind, Long> counts = new EnumMap<>(AppendOutcome.Kind.class);

  @Override
  int run() {
    Installation installation = servers.installation();
    // Needed with --db too, since it says whether that database has periods.
    Config config = installation.savedConfig();
    String name = requireNonNullElse(database.db, config.settings().messageDb());
    DatabaseName.check(name, "--db");
    MessageStore store = installation.messages(config).any(name);
    boolean existed = store.exists();
    try (TerminalProgress progress = new TerminalProgress("read")) {
      MessageImport lines =
          new MessageImport(
              store.appender(Appender.Observer.NONE)::appendOrThrow,
              store.states(),
              (line, result) -> count(line, result, progress));
      try {
        if (!recorded(
            "import",
            "into " + name,
            () -> counts.getOrDefault(AppendOutcome.Kind.WRITTEN, 0L),
            () -> InputFile.stream(file, "FILE", lines::run))) {
          progress.note("gave up after too many bad lines");
        }
      } finally {
        if (!counts.isEmpty()) {
          progress.note(
              summary(name)
                  + (existed || !counts.containsKey(AppendOutcome.Kind.WRITTEN)
                      ? ""
                      : "; created the database " + name));
        }
        if (lines.withLongFeedNames() > 0) {
          progress.note(
              "the name of a feed has over %d bytes in %s, so no query can give it; select by --match, a date or an id"
                  .formatted(
                      FeedName.MAX_BYTES, TerminalProgress.messages(lines.withLongFeedNames())));
        }
      }
      if (counts.isEmpty()) {
        progress.note("the file is empty");
      }
    }
    return counts.containsKey(AppendOutcome.Kind.REFUSED) ? 1 : 0;
  }

  private void count(long line, AppendOutcome result, TerminalProgress progress) {
    counts.merge(result.kind(), 1L, Long::sum);
    progress.add(1);
    if (result.kind() == AppendOutcome.Kind.REFUSED) {
      progress.note("line " + line + ": " + result.reason());
    }
  }

  private String summary(String name) {
    String stored = TerminalProgress.messages(counts.getOrDefault(AppendOutcome.Kind.WRITTEN, 0L));
    return "stored "
        + stored
        + " in "
        + name
        + ifAny(AppendOutcome.Kind.EXISTS, "there already")
        + ifAny(AppendOutcome.Kind.EXPIRED, "left out as older than keep")
        + ifAny(AppendOutcome.Kind.REFUSED, "bad lines");
  }

  private String ifAny(AppendOutcome.Kind kind, String words) {
    return counts.containsKey(kind) ? "; " + words + ": " + counts.get(kind) : "";
  }
}
