package io.amqprelay.http.api;

import io.amqprelay.config.filter.DateRange;
import io.amqprelay.config.filter.Filter;
import io.amqprelay.http.server.HttpCall;
import io.amqprelay.http.server.HttpError;
import io.amqprelay.relay.read.Selection;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a selection from a call's query. */
final class SelectionParameters {
  private static final List<String> NAMES =
      List.of("feed", "match", "correlation_id", "message_id", "since", "until", "filter");

  private SelectionParameters() {}

  /** Refuses every parameter but those of a selection and the route's {@code others}. */
  static Selection read(HttpCall call, String... others) {
    call.expectOnly(Stream.concat(NAMES.stream(), Stream.of(others)).toArray(String[]::new));
    return narrow(
        call,
        Selection.ALL
            .withFeeds(call.queries("feed"), "feed")
            .withPatterns(call.queries("match"), "match")
            .withIds(id(call, "correlation_id"), id(call, "message_id")));
  }

  /** Adds the call's conditions on date and content. */
  static Selection narrow(HttpCall call, Selection selection) {
    return selection
        .withDates(DateRange.ofQuery(call.query("since"), call.query("until"), "", Instant.now()))
        .withFilter(Filter.parse(call.query("filter"), "filter"));
  }

  /** An empty id is a client's unset variable, and ignoring it would select every message. */
  private static @Nullable String id(HttpCall call, String name) {
    if (call.hasQuery(name) && call.query(name) == null) {
      throw new HttpError(400, name + ": is empty; give an id, or leave it out");
    }
    return call.query(name);
  }
}
