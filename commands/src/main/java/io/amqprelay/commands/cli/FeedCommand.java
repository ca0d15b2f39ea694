package io.amqprelay.commands.cli;

import io.amqprelay.message.select.Selection;
import io.amqprelay.store.StoredMessage;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** The command {@code feed}. */
@Command(
    description = "Prints a feed's last messages from CouchDB, newest first. It needs no relay.",
    footer = "  amqp-relay feed user.alice --limit 20")
final class FeedCommand extends PageCommand {
  @Parameters(
      index = "0",
      paramLabel = "NAME",
      description = "The feed: a routing key, or what a template made.")
  String name = "";

  @Parameters(
      index = "1..*",
      paramLabel = "WORD",
      description =
          "Only messages that have all these words, in any value. Quoted words are a phrase.")
  List<String> words = new ArrayList<>();

  @Mixin final NarrowingOptions narrowing = new NarrowingOptions();

  @Override
  int run() {
    return print(narrowing.applyTo(Selection.ofFeed(name), words, ZoneOffset.UTC), true);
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
