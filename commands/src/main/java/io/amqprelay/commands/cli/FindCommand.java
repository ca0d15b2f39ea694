package io.amqprelay.commands.cli;

import static java.util.stream.Collectors.joining;

import io.amqprelay.message.json.ConfigException;
import io.amqprelay.store.StoredMessage;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The command {@code find}. */
@Command(
    description =
        "Prints stored messages by words, values, feeds, ids, dates or content, newest first. It needs no relay.",
    footer = {
      "  amqp-relay find 4711 refund",
      "  amqp-relay find --match 'orders.*' --since 2h",
      "  amqp-relay find --correlation-id order-123 --oldest-first"
    })
final class FindCommand extends PageCommand {
  private static final int SHOWN_FEEDS = 3;

  @Mixin final SelectionOptions options = new SelectionOptions();

  @Option(names = "--oldest-first", order = 63, description = "Start at the oldest message.")
  boolean oldestFirst;

  @Override
  int run() {
    if (oldestFirst && follow) {
      throw new ConfigException(
          "--oldest-first", "cannot go with --follow, which starts at the last messages");
    }
    return print(options.selection(), !oldestFirst);
  }

  @Override
  String[] titles() {
    return new String[] {"RECEIVED", "ID", "FEED", "BODY"};
  }

  @Override
  String[] cells(StoredMessage message) {
    String feeds = message.feeds().stream().limit(SHOWN_FEEDS).collect(joining(", "));
    return new String[] {
      message.document().path("received").asText(),
      message.id(),
      message.feeds().size() > SHOWN_FEEDS ? feeds + ", ..." : feeds,
      shortBody(message)
    };
  }
}
