package io.amqprelay.http.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.gateways.auth.Right;
import io.amqprelay.http.server.HttpCall;
import io.amqprelay.http.server.Reply;
import io.amqprelay.http.server.ResponseLimiter;
import io.amqprelay.http.server.Route;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.json.StrictText;
import io.amqprelay.message.select.Selection;
import io.amqprelay.message.template.FeedName;
import io.amqprelay.relay.AllowedStores;
import io.amqprelay.store.Cursor;
import io.amqprelay.store.FeedList;
import io.amqprelay.store.MessagePage;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.PageQuery;
import io.amqprelay.store.StoredMessage;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The list of feeds, a feed's count, and the pages and live streams of a feed or a selection. */
public final class FeedRoutes {
  private static final int PREVIEW_CHARACTERS = 4096;

  private final Supplier<AllowedStores> messages;
  private final ResponseLimiter limiter;
  private final LiveStreams streams;

  public FeedRoutes(
      Supplier<AllowedStores> messages, ResponseLimiter limiter, LiveStreams streams) {
    this.messages = messages;
    this.limiter = limiter;
    this.streams = streams;
  }

  public List<Route> routes() {
    return List.of(
        Route.get("/feeds", Right.READ, this::list),
        Route.get("/feeds/{feed}", Right.READ, this::pageOfFeed).orToken(),
        Route.get("/feeds/{feed}/count", Right.READ, this::count).orToken(),
        Route.get("/messages", Right.READ, this::pageOfSelection).orToken(),
        Route.stream("/feeds/{feed}/live", Right.READ, this::live).orToken(),
        Route.stream("/messages/live", Right.READ, this::liveSelection).orToken());
  }

  private Reply list(HttpCall call) throws InterruptedException {
    call.expectOnly("prefix", "limit", "after", "db");
    String prefix = requireNonNullElse(call.query("prefix"), "");
    int limit = call.number("limit", 100, 1, PageQuery.MAX_LIMIT);
    Cursor after = cursor(call, "after");
    MessageStore store = feeds(call);
    FeedList listing = limiter.read(() -> store.feeds(prefix, after, limit));
    ObjectNode answer = answer("feeds", listing.feeds(), listing.next());
    return Reply.json(200, answer.putPOJO("dbs", messages.get().names()));
  }

  private Reply count(HttpCall call) throws InterruptedException {
    call.expectOnly("db", "feed");
    String feed = feed(call);
    MessageStore store = feeds(call);
    return Reply.json(200, new FeedList.Feed(feed, limiter.read(() -> store.count(feed))));
  }

  private Reply pageOfFeed(HttpCall call) {
    call.expectOnly(
        "limit", "before", "since", "until", "filter", "where", "q", "value", "id", "db", "feed");
    return page(call, SelectionParameters.narrow(call, Selection.ofFeed(feed(call))), true);
  }

  private Reply pageOfSelection(HttpCall call) {
    Selection selection =
        SelectionParameters.read(call, "limit", "before", "order", "preview", "db");
    String order = requireNonNullElse(call.query("order"), "newest");
    if (!order.matches("(?i)newest|oldest")) {
      throw new ConfigException("order", "must be newest or oldest");
    }
    return page(call, selection, order.equalsIgnoreCase("newest"));
  }

  private Reply page(HttpCall call, Selection selection, boolean newestFirst) {
    int limit = call.number("limit", 10, 1, PageQuery.MAX_LIMIT);
    PageQuery query = new PageQuery(selection, limit, cursor(call, "before"), newestFirst);
    boolean hasPreview = call.flag("preview");
    if (hasPreview) {
      TokenLimits.requireWholeBody(call);
    }
    MessageStore store = feeds(call);
    return limiter.json(
        selection.readsBody() || !selection.where().isAll()
            ? ResponseLimiter.Lane.SEARCH
            : ResponseLimiter.Lane.READ,
        () ->
            toJson(
                store.page(query),
                selection,
                it ->
                    hasPreview
                        ? withPreview(selection.visiblePart(it.document()), it)
                        : selection.visiblePart(it.document())));
  }

  /** CouchDB respells JSON, so a list that shows bodies needs the start of the sender's text. */
  static JsonNode withPreview(JsonNode shown, StoredMessage message) {
    String text = message.body().spelledJson();
    if (text == null) {
      return shown;
    }

    return Json.object()
        .<ObjectNode>setAll((ObjectNode) shown)
        .put("_preview", StrictText.start(text, PREVIEW_CHARACTERS));
  }

  static JsonNode toJson(
      MessagePage page, Selection selection, Function<StoredMessage, JsonNode> shown) {
    ObjectNode answer =
        answer("messages", page.messages().stream().map(shown).toList(), page.next());
    SelectionParameters.withWarnings(answer, selection);
    if (page.searchedTo() != null) {
      answer.put("searched-to", page.searchedTo().truncatedTo(ChronoUnit.MILLIS).toString());
    }
    return page.unjudged() == 0 ? answer : answer.put("unjudged", page.unjudged());
  }

  private Reply live(HttpCall call) {
    call.expectOnly("filter", "where", "q", "value", "id", "db", "feed");
    Selection selection = SelectionParameters.narrow(call, Selection.ofFeed(feed(call)));
    return streams.open(call, feeds(call), selection);
  }

  private Reply liveSelection(HttpCall call) {
    return streams.open(call, feeds(call), SelectionParameters.read(call, "db"));
  }

  private MessageStore feeds(HttpCall call) {
    return TokenLimits.store(call, messages.get());
  }

  private static ObjectNode answer(String name, List<?> items, @Nullable Cursor next) {
    return Json.object().putPOJO(name, items).put("next", Objects.toString(next, null));
  }

  /** No path can hold the names "", "." and "..", so the query may give the name. */
  private static String feed(HttpCall call) {
    return call.requireFeed(
        FeedName.check(
            call.hasQuery("feed") ? requireNonNullElse(call.query("feed"), "") : call.path("feed"),
            "feed"));
  }

  static @Nullable Cursor cursor(HttpCall call, String name) {
    String text = call.query(name);
    try {
      return text == null ? null : Cursor.parse(text);
    } catch (ConfigException e) {
      throw new ConfigException(name, String.valueOf(e.getMessage()));
    }
  }
}
