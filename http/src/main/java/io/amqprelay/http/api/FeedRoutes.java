package io.amqprelay.http.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.filter.DateRange;
import io.amqprelay.config.filter.Filter;
import io.amqprelay.config.json.ConfigException;
import io.amqprelay.config.json.Json;
import io.amqprelay.config.where.Where;
import io.amqprelay.gateways.auth.Right;
import io.amqprelay.http.server.HttpCall;
import io.amqprelay.http.server.Reply;
import io.amqprelay.http.server.ResponseLimiter;
import io.amqprelay.http.server.Route;
import io.amqprelay.relay.read.Cursor;
import io.amqprelay.relay.read.FeedQuery;
import io.amqprelay.relay.read.Feeds;
import io.amqprelay.relay.read.MessageReader;
import io.amqprelay.relay.read.Selection;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The list of feeds, a feed's pages, and its live stream. */
public final class FeedRoutes {
  private final Supplier<MessageReader> messages;
  private final ResponseLimiter limiter;
  private final LiveStreams streams;

  public FeedRoutes(
      Supplier<MessageReader> messages, ResponseLimiter limiter, LiveStreams streams) {
    this.messages = messages;
    this.limiter = limiter;
    this.streams = streams;
  }

  public List<Route> routes() {
    return List.of(
        Route.get("/feeds", Right.READ, this::list),
        Route.get("/feeds/{feed}", Right.READ, this::page).orToken(),
        Route.stream("/feeds/{feed}/live", Right.READ, this::live).orToken(),
        Route.stream("/messages/live", Right.READ, this::liveSelection).orToken());
  }

  private Reply list(HttpCall call) {
    call.expectOnly("limit", "after", "db");
    int limit = call.number("limit", 100, 1, Feeds.PAGE_LIMIT);
    Cursor after = cursor(call, "after");
    Feeds.Listing listing = feeds(call).list(after, limit);
    ObjectNode answer = answer("feeds", listing.feeds(), listing.next());
    return Reply.json(200, answer.putPOJO("dbs", messages.get().names()));
  }

  private Reply page(HttpCall call) {
    call.expectOnly("limit", "before", "since", "until", "filter", "where", "db", "feed");
    FeedQuery query =
        FeedQuery.newest(feed(call), call.number("limit", 10, 1, Feeds.PAGE_LIMIT))
            .withCursor(cursor(call, "before"))
            .withFilter(filter(call))
            .withWhere(where(call))
            .withDates(
                DateRange.since(call.query("since"), "since")
                    .and(DateRange.until(call.query("until"), "until")));
    Feeds feeds = feeds(call);
    return new Reply(
        200, Reply.JSON, out -> limiter.send(() -> Json.bytes(read(feeds, query)), out));
  }

  private static JsonNode read(Feeds feeds, FeedQuery query) {
    Feeds.Page page = feeds.pageOrEmpty(query);
    ObjectNode answer = answer("messages", page.messages(), page.next());
    return page.unjudged() == 0 ? answer : answer.put("unjudged", page.unjudged());
  }

  private Reply live(HttpCall call) {
    call.expectOnly("filter", "where", "db", "feed");
    Selection selection = SelectionParameters.narrow(call, Selection.ofFeed(feed(call)));
    return streams.open(call, feeds(call), selection);
  }

  private Reply liveSelection(HttpCall call) {
    return streams.open(call, feeds(call), SelectionParameters.read(call, "db"));
  }

  private Feeds feeds(HttpCall call) {
    return messages.get().feeds(call.query("db"));
  }

  private static ObjectNode answer(String name, List<?> items, @Nullable Cursor next) {
    return Json.object().putPOJO(name, items).put("next", Objects.toString(next, null));
  }

  /** No path can hold the names "", "." and "..", so the query may give the name. */
  private static String feed(HttpCall call) {
    return call.requireFeed(
        call.hasQuery("feed") ? requireNonNullElse(call.query("feed"), "") : call.path("feed"));
  }

  private static Filter filter(HttpCall call) {
    return Filter.parse(call.query("filter"), "filter");
  }

  private static Where where(HttpCall call) {
    return Where.parse(call.query("where"), "where");
  }

  private static @Nullable Cursor cursor(HttpCall call, String name) {
    String text = call.query(name);
    try {
      return text == null ? null : Cursor.parse(text);
    } catch (ConfigException e) {
      throw new ConfigException(name, String.valueOf(e.getMessage()));
    }
  }
}
