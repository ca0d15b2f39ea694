package io.amqprelay.commands.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.Config;
import io.amqprelay.config.filter.DateRange;
import io.amqprelay.config.filter.Filter;
import io.amqprelay.config.json.ConfigException;
import io.amqprelay.config.json.Json;
import io.amqprelay.config.where.Where;
import io.amqprelay.relay.Installation;
import io.amqprelay.relay.read.Cursor;
import io.amqprelay.relay.read.FeedQuery;
import io.amqprelay.relay.read.Feeds;
import io.amqprelay.relay.read.Selection;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command {@code feed}. */
@Command(
    description = "Prints a feed's last messages from CouchDB, newest first. It needs no relay.",
    footer = "  amqp-relay feed user.alice --limit 20")
final class FeedCommand extends Subcommand {
  private static final int BODY_CHARACTERS = 200;

  @Mixin final ResultPrinter output = new ResultPrinter();

  @Parameters(
      paramLabel = "NAME",
      description = "The feed: a routing key, or what a template made.")
  String name = "";

  @Option(names = "--db", paramLabel = "NAME", description = "Default: the message database.")
  @Nullable String db;

  @Option(names = "--limit", paramLabel = "N", description = "1 to 1000. Default: 10.")
  int limit = 10;

  @Option(names = "--before", paramLabel = "CURSOR", description = "Go on where a page ended.")
  @Nullable String before;

  @Option(
      names = "--filter",
      paramLabel = "FILTER",
      description = "Only messages whose body matches, such as 'kind=post&likes>10'.")
  @Nullable String filter;

  @Option(
      names = "--where",
      paramLabel = "CEL",
      description = "Only messages of which this is true, such as 'body.total > 100'.")
  @Nullable String where;

  @Option(
      names = "--since",
      paramLabel = "DATE",
      description = "Received on or after this ISO day (in UTC) or instant.")
  @Nullable String since;

  @Option(names = "--until", paramLabel = "DATE", description = "Received on or before it.")
  @Nullable String until;

  @Option(names = "--follow", description = "Print oldest first, then new messages as they come.")
  boolean follow;

  @Override
  int run() {
    if (limit < 1 || limit > Feeds.PAGE_LIMIT) {
      throw new ConfigException("--limit", "must be from 1 to " + Feeds.PAGE_LIMIT);
    }
    FeedQuery query =
        FeedQuery.newest(name, limit)
            .withCursor(before == null ? null : Cursor.parse(before))
            .withFilter(Filter.parse(filter, "--filter"))
            .withWhere(Where.parse(where, "--where"))
            .withDates(DateRange.since(since, "--since").and(DateRange.until(until, "--until")));
    Installation installation = servers.installation();
    // With --db the config document is not needed, and may be out of the user's reach.
    Config config = db == null ? installation.savedConfig() : Config.read(Json.object());
    Feeds feeds = installation.messages(config).existingFeeds(db);
    if (follow) {
      Selection selection =
          Selection.ofFeed(name)
              .withDates(query.dates())
              .withFilter(query.filter())
              .withWhere(query.where());
      new MessageTail(feeds, selection, this::printLine)
          .follow(() -> lastMessages(feeds.page(query)));
    } else {
      print(feeds.page(query));
    }
    return 0;
  }

  private void print(Feeds.Page page) {
    Cursor next = page.next();
    ObjectNode json = Json.object();
    json.putArray("messages").addAll(page.messages());
    json.put("next", next == null ? null : next.toString());
    TextTable table = new TextTable().add("RECEIVED", "FEED", "BODY");
    page.messages().forEach(message -> table.add(cells(message)));
    output.print(json, table::toString);
    noteUnjudged(page);
    if (page.metScanLimit()) {
      noteScanLimit(page);
    } else if (next != null && !output.json) {
      ResultPrinter.note("there is more: --before " + next);
    }
  }

  private static void noteUnjudged(Feeds.Page page) {
    if (page.unjudged() > 0) {
      ResultPrinter.note(
          "--where failed on %s of %s messages, which are left out; check the types that it compares"
              .formatted(page.unjudged(), page.scanned()));
    }
  }

  private static void noteScanLimit(Feeds.Page page) {
    ResultPrinter.note(
        "the filter met the scan limit after %s messages; search older ones with --before %s"
            .formatted(page.scanned(), page.next()));
  }

  private List<JsonNode> lastMessages(Feeds.Page page) {
    noteUnjudged(page);
    if (page.metScanLimit()) {
      noteScanLimit(page);
    }
    return page.messages();
  }

  private void printLine(JsonNode message) {
    output.print(message, () -> new TextTable().add(cells(message)).toString());
  }

  private String[] cells(JsonNode message) {
    JsonNode body = message.path("body");
    String format = message.path("format").asText();
    String text = body.isTextual() ? body.asText() : body.toString();
    if (body.isMissingNode() || format.equals("base64")) {
      text = ("(" + format + ") " + text).strip();
    }
    if (text.codePointCount(0, text.length()) > BODY_CHARACTERS) {
      text = text.substring(0, text.offsetByCodePoints(0, BODY_CHARACTERS)) + "...";
    }
    return new String[] {message.path("received").asText(), name, text};
  }
}
