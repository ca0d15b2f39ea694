package io.amqprelay.commands.cli;

import io.amqprelay.message.select.Selection;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The options that select stored messages. */
final class SelectionOptions {
  @Parameters(
      paramLabel = "WORD",
      description =
          "Only messages that have all these words, in any value. Quoted words are a phrase.")
  List<String> words = new ArrayList<>();

  @Option(
      names = "--feed",
      paramLabel = "NAME",
      description = "Messages of this feed. Repeat it for up to 1000 feeds.")
  List<String> feeds = new ArrayList<>();

  @Option(
      names = "--match",
      paramLabel = "PATTERN",
      description = "Or of the feeds that a topic pattern matches, such as 'orders.*'. Repeatable.")
  List<String> patterns = new ArrayList<>();

  @Option(names = "--correlation-id", paramLabel = "ID", description = "With this correlation_id.")
  @Nullable String correlationId;

  @Option(names = "--message-id", paramLabel = "ID", description = "With this message_id.")
  @Nullable String messageId;

  @Mixin final NarrowingOptions narrowing = new NarrowingOptions();

  Selection selection() {
    return selection(ZoneOffset.UTC);
  }

  /** Days are those of the zone. */
  Selection selection(ZoneId zone) {
    return narrowing.applyTo(
        Selection.ALL
            .withFeeds(feeds, "--feed")
            .withPatterns(patterns, "--match")
            .withIds(correlationId, messageId),
        words,
        zone);
  }

  /** For a selection that found nothing: says so if a feed's name looks like a pattern. */
  static void noteLiteralFeed(Selection selection, String command) {
    selection.feeds().stream()
        .filter(name -> name.contains("*") || name.contains("#"))
        .findFirst()
        .ifPresent(
            name ->
                ResultPrinter.note(
                    "feed takes its name literally; for a pattern, use: amqp-relay %s --match '%s'"
                        .formatted(command, name.replace("'", "'\\''"))));
  }

  /** Says so if the selection failed on any message, and returns whether it did. */
  static boolean noteUnjudged(long messages) {
    if (messages > 0) {
      ResultPrinter.note(
          "left out %s that the selection could not judge: such a body is not JSON, is in a charset that it does not name, or has other types than a condition compares"
              .formatted(TerminalProgress.messages(messages)));
    }
    return messages > 0;
  }
}
