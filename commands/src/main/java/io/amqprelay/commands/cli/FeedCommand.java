package io.amqprelay.commands.cli;

import io.amqprelay.message.select.Selection;
import io.amqprelay.store.StoredMessage;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** The command {@code feed}. */
@Command(
    description = "Prints a feed's last messages from CouchDB, newest first. It needs no relay.",
    footer = "  amqp-relay feed user.alice --limit 20")
final class FeedCommand extends PageCommand {
  @Parameters(
      paramLabel = "NAME",
      description = "The feed: a routing key, or what a template made.")
  String name = "";

  @Mixin final NarrowingOptions narrowing = new NarrowingOptions();

  @Override
  int run() {
    return print(narrowing.applyTo(Selection.ofFeed(name)), true);
  }

  @Override
  String[] titles() {
    return new String[] {"RECEIVED", "FEED", "BODY"};
  }

  @Override
  String[] cells(StoredMessage message) {
    return new String[] {message.document().path("received").asText(), name, shortBody(message)};
  }
}
