package io.amqprelay.http.api;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.gateways.auth.Right;
import io.amqprelay.http.server.HttpCall;
import io.amqprelay.http.server.Reply;
import io.amqprelay.http.server.ResponseLimiter;
import io.amqprelay.http.server.Route;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.select.FieldPath;
import io.amqprelay.message.select.Selection;
import io.amqprelay.message.select.TimeBuckets;
import io.amqprelay.relay.AllowedStores;
import io.amqprelay.store.CountQuery;
import io.amqprelay.store.MessageStore;
import java.util.List;
import java.util.function.Supplier;

/** The count of a selection, and its fields. They must come before {@code /messages/{id}}. */
public record CountRoutes(Supplier<AllowedStores> stores, ResponseLimiter limiter) {
  public List<Route> routes() {
    return List.of(
        Route.get("/messages/count", Right.READ, this::count).orToken(),
        Route.get("/messages/fields", Right.READ, this::fields).orToken());
  }

  private Reply count(HttpCall call) {
    Selection selection = SelectionParameters.read(call, "by", "per", "tz", "limit", "db");
    String by = call.query("by");
    CountQuery query =
        CountQuery.of(
            selection,
            by == null ? null : FieldPath.parse(by, "by"),
            TimeBuckets.parse(call.query("per"), call.query("tz"), ""),
            call.number("limit", 10, 1, CountQuery.MAX_LIMIT));
    MessageStore store = TokenLimits.store(call, stores.get());
    // An unread count is mostly answered from the blocks' summaries, and must not wait for long
    // ones.
    boolean isQuick = by == null && query.per() == null && selection.isByFeedsAndDates();
    return reply(
        isQuick ? ResponseLimiter.Lane.READ : ResponseLimiter.Lane.COUNT,
        selection,
        () -> store.count(query, call.whileClientWaits()).toJson());
  }

  private Reply fields(HttpCall call) {
    Selection selection = SelectionParameters.read(call, "limit", "db");
    int values = call.number("limit", 5, 0, 100);
    MessageStore store = TokenLimits.store(call, stores.get());
    return reply(
        ResponseLimiter.Lane.COUNT,
        selection,
        () -> Json.MAPPER.valueToTree(store.fields(selection, values, call.whileClientWaits())));
  }

  private Reply reply(ResponseLimiter.Lane lane, Selection selection, Supplier<ObjectNode> answer) {
    return limiter.json(lane, () -> SelectionParameters.withWarnings(answer.get(), selection));
  }
}
