package io.amqprelay.commands.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.select.Selection;
import io.amqprelay.store.Cursor;
import io.amqprelay.store.MessagePage;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.PageQuery;
import io.amqprelay.store.StoredMessage;
import java.time.temporal.ChronoUnit;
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

  abstract String[] cells(StoredMessage message);

  final int print(Selection selection, boolean newestFirst) {
    PageQuery query = query(selection, limit, before, newestFirst);
    MessageStore store = database.store(servers);
    if (follow) {
      new MessageTail(store, selection, this::printLine)
          .follow(() -> noteWhatIsMissing(selection, fullPage(store, query)).messages());
    } else {
      printPage(selection, fullPage(store, query));
    }
    return 0;
  }

  static PageQuery query(
      Selection selection, int limit, @Nullable String before, boolean newestFirst) {
    checkLimit(limit);
    return new PageQuery(
        selection, limit, before == null ? null : Cursor.parse(before), newestFirst);
  }

  /** Goes on where the search's time was up, until the page is full or the messages end. */
  static MessagePage fullPage(MessageStore store, PageQuery query) {
    MessagePage page = store.page(query);
    try (TerminalProgress progress = new TerminalProgress("found")) {
      progress.add(page.messages().size());
      while (page.searchedTo() != null && page.messages().size() < query.limit()) {
        progress.setDetail("searched to " + page.searchedTo().truncatedTo(ChronoUnit.SECONDS));
        MessagePage rest =
            store.page(
                query.withCursor(page.next()).withLimit(query.limit() - page.messages().size()));
        progress.add(rest.messages().size());
        page = page.followedBy(rest);
      }
    }
    return page;
  }

  private void printPage(Selection selection, MessagePage page) {
    Cursor next = page.next();
    ObjectNode json = Json.object();
    json.putArray("messages")
        .addAll(page.messages().stream().map(StoredMessage::document).toList());
    json.put("next", next == null ? null : next.toString());
    TextTable table = new TextTable().add(titles());
    page.messages().forEach(message -> table.add(cells(message)));
    output.print(json, table::toString);
    noteWhatIsMissing(selection, page);
    if (next != null && !output.json) {
      ResultPrinter.note("there is more: --before " + next);
    }
  }

  private MessagePage noteWhatIsMissing(Selection selection, MessagePage page) {
    SelectionOptions.noteUnjudged(page.unjudged());
    if (page.messages().isEmpty() && before == null) {
      SelectionOptions.noteLiteralFeed(selection, "find");
    }
    return page;
  }

  private void printLine(StoredMessage message) {
    output.print(message.document(), () -> new TextTable().add(cells(message)).toString());
  }

  static String shortBody(StoredMessage message) {
    JsonNode body = message.bodyField();
    String format = message.document().path("format").asText();
    String text = body.isTextual() ? body.asText() : body.toString();
    if (body.isMissingNode() || format.equals("base64")) {
      text = ("(" + format + ") " + text).strip();
    }
    if (text.codePointCount(0, text.length()) > BODY_CHARACTERS) {
      text = text.substring(0, text.offsetByCodePoints(0, BODY_CHARACTERS)) + "...";
    }
    return text;
  }

  static void checkLimit(int limit) {
    if (limit < 1 || limit > PageQuery.MAX_LIMIT) {
      throw new ConfigException("--limit", "must be from 1 to " + PageQuery.MAX_LIMIT);
    }
  }
}
