package io.amqprelay.commands.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import io.amqprelay.store.Cursor;
import io.amqprelay.store.FeedList;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command {@code feeds}. */
@Command(
    description = "Lists feeds with their counts, in the order of their names. It needs no relay.",
    footer = "  amqp-relay feeds orders.")
final class FeedsCommand extends Subcommand {
  @Mixin final ResultPrinter output = new ResultPrinter();
  @Mixin final DatabaseOption database = new DatabaseOption();

  @Parameters(paramLabel = "PREFIX", arity = "0..1", description = "Only names that start so.")
  String prefix = "";

  @Option(names = "--limit", paramLabel = "N", description = "1 to 1000. Default: 100.")
  int limit = 100;

  @Option(names = "--after", paramLabel = "CURSOR", description = "Go on where a page ended.")
  @Nullable String after;

  @Override
  int run() {
    PageCommand.checkLimit(limit);
    Cursor cursor = after == null ? null : Cursor.parse(after);
    FeedList listing = database.store(servers).feeds(prefix, cursor, limit);
    ObjectNode json = Json.object().putPOJO("feeds", listing.feeds());
    TextTable table = new TextTable().add("FEED", "MESSAGES");
    listing.feeds().forEach(it -> table.add(it.feed(), String.valueOf(it.count())));
    output.print(json.put("next", Objects.toString(listing.next(), null)), table::toString);
    if (listing.next() != null && !output.json) {
      ResultPrinter.note("there is more: --after " + listing.next());
    } else if (listing.feeds().isEmpty() && prefix.matches("(?s).*[*#].*")) {
      ResultPrinter.note("a prefix is taken literally; leave out the * or #");
    }
    return 0;
  }
}
