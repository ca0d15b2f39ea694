package io.amqprelay.http.api;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.http.auth.FeedToken;
import io.amqprelay.http.server.HttpCall;
import io.amqprelay.http.server.HttpError;
import io.amqprelay.message.filter.DateRange;
import io.amqprelay.message.filter.Filter;
import io.amqprelay.message.filter.FilterWarnings;
import io.amqprelay.message.select.Search;
import io.amqprelay.message.select.Selection;
import io.amqprelay.message.select.TimeBuckets;
import io.amqprelay.message.where.Where;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a selection from a call's query. */
final class SelectionParameters {
  static final List<String> NAMES =
      List.of(
          "feed",
          "match",
          "correlation_id",
          "message_id",
          "since",
          "until",
          "filter",
          "where",
          "q",
          "value",
          "id");

  private SelectionParameters() {}

  /** Refuses every parameter but those of a selection and the route's {@code others}. */
  static Selection read(HttpCall call, String... others) {
    call.expectOnly(Stream.concat(NAMES.stream(), Stream.of(others)).toArray(String[]::new));
    return narrow(
        call,
        Selection.ALL
            .withFeeds(feeds(call), "feed")
            .withPatterns(call.queries("match"), "match")
            .withIds(id(call, "correlation_id"), id(call, "message_id")));
  }

  /**
   * A token's selection always names feeds, and only its own: all of them, unless it names some.
   */
  private static List<String> feeds(HttpCall call) {
    List<String> named = call.queries("feed");
    FeedToken token = call.token();
    if (token == null) {
      return named;
    } else if (call.hasQuery("match")) {
      throw new HttpError(403, "match: a token reads its feeds by name, and not by pattern");
    } else if (token.feeds().isEmpty()) {
      throw new HttpError(403, "the token names no feed");
    }
    named.forEach(call::requireFeed);
    return named.isEmpty() ? List.copyOf(token.feeds()) : named;
  }

  /** Adds the call's conditions on date and content, and the limits of its token. */
  static Selection narrow(HttpCall call, Selection selection) {
    return TokenLimits.limit(call, selection)
        .withDates(
            DateRange.ofQuery(
                call.query("since"),
                call.query("until"),
                "",
                ZonedDateTime.now(TimeBuckets.zone(call.query("tz"), ""))))
        .withFilter(Filter.parse(call.query("filter"), "filter"))
        .withWhere(Where.parse(call.query("where"), "where"))
        .withSearch(Search.parse(call.given("q"), "q", call.given("value"), "value"))
        .withDocumentIds(call.queries("id"), "id");
  }

  /** Adds to an answer what in its selection was probably meant otherwise. */
  static ObjectNode withWarnings(ObjectNode answer, Selection selection) {
    Stream.concat(FilterWarnings.of(selection.filter()).stream(), TokenLimits.warnings(selection))
        .forEach(warning -> answer.withArrayProperty("warnings").add(warning));
    return answer;
  }

  /** An empty id is a client's unset variable, and ignoring it would select every message. */
  private static @Nullable String id(HttpCall call, String name) {
    if (call.hasQuery(name) && call.query(name) == null) {
      throw new HttpError(400, name + ": is empty; give an id, or leave it out");
    }
    return call.query(name);
  }
}
