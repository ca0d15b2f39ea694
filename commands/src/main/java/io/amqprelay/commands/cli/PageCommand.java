package io.amqprelay.commands.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.read.Cursor;
import io.amqprelay.relay.read.FeedQuery;
import io.amqprelay.relay.read.Feeds;
import io.amqprelay.relay.read.Selection;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** What {@code feed} and {@code find} share: they print a page of a selection, or follow it. */
abstract class PageCommand extends Subcommand {
  private static final int BODY_CHARACTERS = 200;

  @Mixin final ResultPrinter output = new ResultPrinter();
  @Mixin final DatabaseOption database = new DatabaseOption();

  @Option(names = "--limit", paramLabel = "N", order = 60, description = "1 to 1000. Default: 10.")
  int limit = 10;

  @Option(
      names = "--before",
      paramLabel = "CURSOR",
      order = 61,
      description = "Go on where a page ended.")
  @Nullable String before;

  @Option(
      names = "--follow",
      order = 62,
      description = "Print oldest first, then new messages as they come.")
  boolean follow;

  abstract String[] titles();

  abstract String[] cells(JsonNode message);

  final int print(Selection selection, boolean newestFirst) {
    if (limit < 1 || limit > Feeds.PAGE_LIMIT) {
      throw new ConfigException("--limit", "must be from 1 to " + Feeds.PAGE_LIMIT);
    }
    Cursor cursor = before == null ? null : Cursor.parse(before);
    FeedQuery query = new FeedQuery(selection, limit, cursor, newestFirst);
    Feeds feeds = database.feeds(servers);
    if (follow) {
      new MessageTail(feeds, selection, this::printLine)
          .follow(() -> noteWhatIsMissing(selection, feeds.page(query)).messages());
    } else {
      printPage(selection, feeds.page(query));
    }
    return 0;
  }

  private void printPage(Selection selection, Feeds.Page page) {
    Cursor next = page.next();
    ObjectNode json = Json.object();
    json.putArray("messages").addAll(page.messages());
    json.put("next", next == null ? null : next.toString());
    TextTable table = new TextTable().add(titles());
    page.messages().forEach(message -> table.add(cells(message)));
    output.print(json, table::toString);
    noteWhatIsMissing(selection, page);
    if (next != null && !page.metScanLimit() && !output.json) {
      ResultPrinter.note("there is more: --before " + next);
    }
  }

  private Feeds.Page noteWhatIsMissing(Selection selection, Feeds.Page page) {
    if (page.unjudged() > 0) {
      ResultPrinter.note(
          "--filter or --where could not judge %s of %s messages, which are left out: their bodies are not JSON, or have other types than it compares"
              .formatted(page.unjudged(), page.scanned()));
    }
    if (page.metScanLimit()) {
      ResultPrinter.note(
          "the search met the scan limit after %s messages; go on with --before %s"
              .formatted(page.scanned(), page.next()));
    } else if (page.scanned() == 0 && before == null) {
      SelectionOptions.noteLiteralFeed(selection, "find");
    }
    return page;
  }

  private void printLine(JsonNode message) {
    output.print(message, () -> new TextTable().add(cells(message)).toString());
  }

  static String shortBody(JsonNode message) {
    JsonNode body = message.path("body");
    String format = message.path("format").asText();
    String text = body.isTextual() ? body.asText() : body.toString();
    if (body.isMissingNode() || format.equals("base64")) {
      text = ("(" + format + ") " + text).strip();
    }
    if (text.codePointCount(0, text.length()) > BODY_CHARACTERS) {
      text = text.substring(0, text.offsetByCodePoints(0, BODY_CHARACTERS)) + "...";
    }
    return text;
  }
}
