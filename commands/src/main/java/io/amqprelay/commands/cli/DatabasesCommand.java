package io.amqprelay.commands.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.relay.Installation;
import java.util.Locale;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The command {@code databases}. */
@Command(
    description =
        "Lists the databases that hold messages, with their sizes and expiry. It needs no relay.",
    footer = "  amqp-relay databases")
final class DatabasesCommand extends Subcommand {
  @Mixin final ResultPrinter output = new ResultPrinter();

  @Option(names = "--db", paramLabel = "NAME", description = "Only this one and its periods.")
  @Nullable String db;

  @Override
  int run() {
    Installation installation = servers.installation();
    JsonNode listing = installation.messages(installation.savedConfig()).diskUse(db);
    TextTable table =
        new TextTable().add("DATABASE", "MESSAGES", "SIZE", "INDEX", "VIEWS", "HIDDEN", "EXPIRES");
    for (JsonNode database : listing.path("databases")) {
      table.add(
          database.path("name").asText(),
          database.path("messages").asText(),
          megabytes(database.path("bytes")),
          megabytes(database.path("index-bytes")),
          megabytes(database.path("view-bytes")),
          megabytes(database.path("hidden-bytes")),
          database.path("expires").asText("never"));
    }
    output.print(
        listing,
        () ->
            table
                + "\n"
                + listing
                    .path("totals")
                    .valueStream()
                    .map(DatabasesCommand::total)
                    .collect(Collectors.joining()));
    return 0;
  }

  private static String total(JsonNode total) {
    String text = total.path("db").asText() + ": " + megabytes(total.path("bytes")) + " on disk";
    if (total.path("keep").isNull()) {
      return text + "\n";
    }
    JsonNode projected = total.path("projected-bytes");
    return text
        + ", of which keep hides "
        + megabytes(total.path("hidden-bytes"))
        + (projected.isNull()
            ? "; it is too early to tell what keep will come to"
            : "; at the present rate, keep will come to " + megabytes(projected))
        + "\n";
  }

  private static String megabytes(JsonNode bytes) {
    return bytes.isNull() ? "-" : String.format(Locale.ROOT, "%.1f MB", bytes.asLong() / 1e6);
  }
}
