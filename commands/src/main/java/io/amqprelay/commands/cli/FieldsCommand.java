package io.amqprelay.commands.cli;

import com.google.common.base.Ascii;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.select.Selection;
import io.amqprelay.store.FieldList;
import io.amqprelay.store.MessageStore;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The command {@code fields}. */
@Command(
    description =
        "Lists the fields that stored messages have, with their types and commonest values. It needs no relay.",
    footer = "  amqp-relay fields --match 'orders.*'")
final class FieldsCommand extends Subcommand {
  private static final int MOST_VALUES = 100;
  private static final int SHOWN_CHARACTERS = 30;

  @Mixin final SelectionOptions options = new SelectionOptions();
  @Mixin final DatabaseOption database = new DatabaseOption();
  @Mixin final ResultPrinter output = new ResultPrinter();

  @Option(
      names = "--limit",
      paramLabel = "N",
      order = 60,
      description = "So many values of each field, 0 to 100. Default: 5.")
  int limit = 5;

  @Override
  int run() {
    if (limit < 0 || limit > MOST_VALUES) {
      throw new ConfigException("--limit", "must be from 0 to " + MOST_VALUES);
    }
    Selection selection = options.selection();
    MessageStore store = database.store(servers);
    FieldList list;
    try (TerminalProgress progress = new TerminalProgress("read")) {
      list = store.fields(selection, limit, progress::add);
    }
    TextTable table = new TextTable().add("PATH", "TYPES", "MESSAGES", "COMMONEST VALUES");
    list.fields()
        .forEach(
            field ->
                table.add(
                    field.path(),
                    String.join(", ", field.types()),
                    String.valueOf(field.count()),
                    field.values().stream()
                        .map(
                            it ->
                                Ascii.truncate(it.value().asText(), SHOWN_CHARACTERS, "...")
                                    + " ("
                                    + it.count()
                                    + ")")
                        .collect(Collectors.joining(", "))));
    output.print(Json.MAPPER.valueToTree(list), table::toString);
    SelectionOptions.noteUnjudged(list.unjudged());
    if (list.truncated()) {
      ResultPrinter.note(
          "some paths or values are left out, since they are too many or too long; count --by takes any path");
    }
    if (list.sampled()) {
      ResultPrinter.note(
          "this is from a sample of the newest "
              + TerminalProgress.messages(list.messages())
              + "; count --by is exact");
    } else if (list.messages() == 0) {
      SelectionOptions.noteLiteralFeed(selection, "fields");
    }
    return 0;
  }
}
