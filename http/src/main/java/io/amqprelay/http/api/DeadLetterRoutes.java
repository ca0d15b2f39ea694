package io.amqprelay.http.api;

import io.amqprelay.gateways.auth.Right;
import io.amqprelay.http.server.HttpCall;
import io.amqprelay.http.server.Reply;
import io.amqprelay.http.server.ResponseLimiter;
import io.amqprelay.http.server.Route;
import io.amqprelay.message.select.Selection;
import io.amqprelay.message.select.TimeBuckets;
import io.amqprelay.relay.AllowedStores;
import io.amqprelay.relay.replay.DeadLetterQuery;
import io.amqprelay.relay.replay.DeadLetters;
import io.amqprelay.store.Cursor;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.PageQuery;
import java.util.List;
import java.util.function.Supplier;

/** The groups of dead letters, and their list. */
public record DeadLetterRoutes(Supplier<AllowedStores> stores, ResponseLimiter limiter) {
  static final List<String> PARAMETERS = List.of("origin", "reason", "state");

  public List<Route> routes() {
    return List.of(
        Route.get("/dead-letters/groups", Right.READ, this::groups).orRight(Right.RETRY),
        Route.get("/dead-letters", Right.READ, this::list).orRight(Right.RETRY));
  }

  static DeadLetterQuery query(HttpCall call, Selection selection) {
    return DeadLetterQuery.of(
        selection, call.given("origin"), call.given("reason"), call.given("state"), "");
  }

  private Reply groups(HttpCall call) {
    DeadLetterQuery query =
        query(call, SelectionParameters.read(call, "origin", "reason", "state", "per", "tz", "db"));
    TimeBuckets per = TimeBuckets.parse(call.query("per"), call.query("tz"), "");
    DeadLetters letters = new DeadLetters(stores.get().get(call.query("db")));
    return limiter.json(
        ResponseLimiter.Lane.COUNT, () -> letters.groups(query, per, call.whileClientWaits()));
  }

  private Reply list(HttpCall call) {
    DeadLetterQuery query =
        query(
            call,
            SelectionParameters.read(
                call, "origin", "reason", "state", "limit", "before", "preview", "db"));
    boolean hasPreview = call.flag("preview");
    int limit = call.number("limit", 10, 1, PageQuery.MAX_LIMIT);
    Cursor before = FeedRoutes.cursor(call, "before");
    MessageStore store = stores.get().get(call.query("db"));
    DeadLetters letters = new DeadLetters(store);
    return limiter.json(
        ResponseLimiter.Lane.SEARCH,
        () ->
            FeedRoutes.toJson(
                store.page(new PageQuery(letters.selection(query), limit, before, true)),
                query.selection(),
                it ->
                    hasPreview
                        ? FeedRoutes.withPreview(letters.withState(it), it)
                        : letters.withState(it)));
  }
}
