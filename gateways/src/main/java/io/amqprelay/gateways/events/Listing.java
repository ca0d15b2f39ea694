package io.amqprelay.gateways.events;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.Json;
import io.amqprelay.gateways.http.HttpError;
import io.amqprelay.gateways.http.Reply;
import io.amqprelay.gateways.http.Right;
import io.amqprelay.gateways.http.Route;
import io.amqprelay.relay.feed.FeedQuery;
import io.amqprelay.relay.feed.Feeds;
import java.io.IOException;
import java.util.List;

/** The routes that list an event's history, newest first. */
record Listing(HttpEvents gateway) {
  private static final int DEFAULT_LIMIT = 50;

  List<Route> routes() {
    List<String> trailing = List.of("limit", "page", "same-event", "filter");
    return Segments.routes("GET", "/events/list/{event}", Right.READ, trailing, this::list);
  }

  private Reply list(Segments values) throws IOException, InterruptedException {
    values.call().expectOnly("limit", "page", "filter", "before");
    FeedQuery query = values.query("before", true);
    String again = values.text("same-event");
    if (again != null && !again.equals(query.feed())) {
      throw new HttpError(400, "the segment after the page must name the event again");
    }
    int limit = values.number("limit", DEFAULT_LIMIT, Feeds.PAGE_LIMIT);
    long skip = (values.number("page", 1, Integer.MAX_VALUE) - 1L) * limit;
    History history = gateway.history();
    if (skip == 0) {
      return page(history, query, limit);
    }
    History.Walked skipped = history.walk(query, skip, earlier -> {});
    if (skipped.next() == null) {
      return Reply.json(200, Json.object().<ObjectNode>set("events", Json.array()).putNull("next"));
    } else if (skipped.found() < skip) {
      throw new HttpError(
          400,
          "page: lies beyond the scan limit of %d events; give the last page's next as ?before="
              .formatted(Feeds.SCAN_LIMIT));
    }
    return page(history, query.withCursor(skipped.next()), limit);
  }

  /** Written as it is read, since a page of large events would not fit the heap. */
  private static Reply page(History history, FeedQuery query, int limit) {
    return new Reply(
        200,
        Reply.JSON,
        out -> {
          ObjectWriter unflushed =
              Json.MAPPER.writer().without(SerializationFeature.FLUSH_AFTER_WRITE_VALUE);
          JsonGenerator json = unflushed.createGenerator(out);
          json.writeStartObject();
          json.writeArrayFieldStart("events");
          History.Walked walked =
              history.walk(query, limit, event -> unflushed.writeValue(json, event));
          json.writeEndArray();
          json.writeStringField("next", walked.nextText());
          json.writeEndObject();
          json.flush();
        });
  }
}
