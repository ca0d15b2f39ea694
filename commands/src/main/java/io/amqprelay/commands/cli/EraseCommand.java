package io.amqprelay.commands.cli;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.Config;
import io.amqprelay.message.command.DatabaseName;
import io.amqprelay.message.filter.FilterWarnings;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.select.Selection;
import io.amqprelay.relay.Installation;
import io.amqprelay.relay.history.History;
import io.amqprelay.store.ErasureReport;
import io.amqprelay.store.ErasureRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The command {@code erase}. */
@Command(
    description =
        "Removes the selected messages from CouchDB's files for good. Without --yes it only prints"
            + " what it would erase. It needs a CouchDB server admin, and no relay.",
    footer = {"  amqp-relay erase --feed user.alice", "  amqp-relay erase --feed user.alice --yes"})
final class EraseCommand extends Subcommand {
  private static final int EXAMPLES = 10;

  @Mixin final SelectionOptions options = new SelectionOptions();
  @Mixin final DatabaseOption database = new DatabaseOption();
  @Mixin final ResultPrinter output = new ResultPrinter();

  @Option(
      names = "--tombstones",
      order = 60,
      description = "Also purge all that is left of deleted documents, whatever they were.")
  boolean tombstones;

  @Option(names = "--yes", order = 61, description = "Erase them. This cannot be undone.")
  boolean yes;

  @Override
  int run() {
    Selection selection = selection();
    Installation installation = servers.installation();
    Config config = installation.savedConfig();
    String db = requireNonNullElse(database.db, config.settings().messageDb());
    DatabaseName.check(db, "--db");
    // A mistyped name must not pass for a database with nothing to erase.
    if (!config.settings().databases().contains(db)) {
      installation.messages(config).existing(db);
    }
    List<ErasureReport> reports = new ArrayList<>();
    try (TerminalProgress progress = new TerminalProgress("read")) {
      ErasureRequest request =
          new ErasureRequest(
              selection,
              tombstones,
              !yes,
              installation.rejected(config).selectedFor(db, selection),
              progress::add,
              progress::note);
      Supplier<Boolean> erase =
          () -> reports.addAll(installation.messages(config).any(db).erase(request));
      var unused =
          yes
              ? recorded(
                  "erase",
                  History.describe(db, selection),
                  () ->
                      reports.isEmpty()
                          ? -1
                          : reports.stream().mapToLong(ErasureReport::messages).sum(),
                  erase)
              : erase.get();
    }
    ObjectNode json = toJson(reports);
    output.print(json, () -> text(json));
    if (sum(json, "messages") == 0) {
      SelectionOptions.noteLiteralFeed(selection, "erase");
    }

    config.settings().databases().stream()
        .filter(other -> !other.equals(db))
        .forEach(
            other -> ResultPrinter.note(other + " was not searched; that takes --db " + other));
    reports.stream()
        .flatMap(report -> report.searchDesigns().stream())
        .forEach(it -> ResultPrinter.note("the full-text index of " + it + " was not rewritten"));
    boolean unjudged = noteWhatIsLeft(json);
    reports.stream()
        .filter(it -> it.unjudged() > 0)
        .forEach(
            it ->
                ResultPrinter.note(
                    "not judged in %s: %s%s"
                        .formatted(
                            it.db(),
                            String.join(", ", it.unjudgedIds()),
                            it.unjudged() > it.unjudgedIds().size() ? ", ..." : "")));
    return unjudged ? 1 : 0;
  }

  /**
   * An unset shell variable must not change what is erased. Even an empty feed or id selects much:
   * many publishers leave the routing key or the {@code correlation_id} empty.
   */
  private Selection selection() {
    if (!options.words.isEmpty()) {
      throw new ConfigException(
          "erase takes no words, since a word stands in other people's messages too; give --value with a field's whole value");
    }
    NarrowingOptions narrowing = options.narrowing;
    if (Stream.of(
            options.feeds.stream(),
            options.patterns.stream(),
            Stream.of(options.correlationId, options.messageId),
            Stream.of(narrowing.filter, narrowing.where, narrowing.since, narrowing.until))
        .flatMap(values -> values)
        .anyMatch(value -> value != null && value.isBlank())) {
      throw new ConfigException(
          "erase takes no option with an empty value; for an empty routing key, say --where \"routing_key == ''\"");
    }
    Selection selection = options.selection();
    if (selection.isAll()) {
      throw new ConfigException(
          "erase needs a selection, such as --feed NAME; for every message, say --match '#'");
    }
    // With !=, a mistaken filter selects the very messages that it was to spare.
    if (yes && !FilterWarnings.of(selection.filter()).isEmpty()) {
      throw new ConfigException(
          "--filter",
          "has a warning, so nothing was erased; if it means what it says, put a backslash before"
              + " the word or character");
    }
    return selection;
  }

  /** After an erasure it names no message, since the output may be kept as the record of it. */
  private ObjectNode toJson(List<ErasureReport> reports) {
    ObjectNode json = Json.object().put("dry-run", !yes);
    ArrayNode databases = json.putArray("databases");
    reports.forEach(report -> databases.add(report.toJson()));
    json.put("messages", sum(json, "messages"));
    if (!yes) {
      json.putArray("examples")
          .addAll(
              reports.stream().flatMap(it -> it.examples().valueStream()).limit(EXAMPLES).toList());
    }
    return json;
  }

  private static long sum(JsonNode json, String count) {
    return json.path("databases").valueStream().mapToLong(db -> db.path(count).asLong()).sum();
  }

  private String text(JsonNode json) {
    String messages = TerminalProgress.messages(json.path("messages").asLong());
    String databases = table(json.path("databases"), "db", "messages", "tombstones");
    if (yes) {
      return databases + "erased " + messages + "\n";
    }
    JsonNode examples = json.path("examples");
    return (examples.isEmpty() ? "" : table(examples, "received", "id", "routing_key") + "\n")
        + databases
        + "would erase "
        + messages
        + "; nothing is changed without --yes\n";
  }

  private static String table(JsonNode rows, String... keys) {
    TextTable table = new TextTable();
    table.add(
        Stream.of(keys)
            .map(key -> key.replace('_', ' ').toUpperCase(Locale.ROOT))
            .toArray(String[]::new));
    for (JsonNode row : rows) {
      table.add(Stream.of(keys).map(key -> row.path(key).asText()).toArray(String[]::new));
    }
    return table.toString();
  }

  /** Returns whether selected messages may be among it. */
  private boolean noteWhatIsLeft(JsonNode json) {
    for (JsonNode db : json.path("databases")) {
      if (!yes && db.path("unfinished").asBoolean()) {
        ResultPrinter.note(
            "an erasure in " + db.path("db").asText() + " is unfinished; --yes finishes it");
      }
    }
    long left = sum(json, "tombstones-left");
    if (left > 0) {
      ResultPrinter.note(
          left
              + " deleted documents cannot be judged, and keep their ids; --tombstones purges them");
    }
    long unjudged = sum(json, "unjudged");
    if (unjudged > 0) {
      ResultPrinter.note(
          TerminalProgress.messages(unjudged)
              + " could not be judged, and will stay: such a body is not JSON, is in a charset that it does not name, waits in RabbitMQ, or has other types than the condition compares");
    }
    return unjudged > 0;
  }
}
