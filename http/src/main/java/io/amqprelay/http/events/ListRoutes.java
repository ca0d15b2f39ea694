package io.amqprelay.http.events;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.gateways.auth.Right;
import io.amqprelay.http.server.HttpError;
import io.amqprelay.http.server.Reply;
import io.amqprelay.http.server.ResponseLimiter;
import io.amqprelay.http.server.Route;
import io.amqprelay.message.json.Json;
import io.amqprelay.store.PageQuery;
import io.amqprelay.store.StoredMessage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;

/** The routes that list an event's history, newest first. */
record ListRoutes(HttpEvents gateway, ResponseLimiter limiter) {
  private static final int DEFAULT_LIMIT = 50;

  List<Route> routes() {
    List<String> trailing = List.of("limit", "page", "same-event", "filter");
    return PathOrQueryValues.routes(
        "GET", "/events/list/{event}", Right.READ, trailing, this::list);
  }

  private Reply list(PathOrQueryValues values) throws InterruptedException {
    values.call().expectOnly("limit", "page", "filter", "where", "before");
    PageQuery query = values.query("before", true);
    String again = values.text("same-event");
    if (again != null && !query.selection().takesFeed(again)) {
      throw new HttpError(400, "the segment after the page must name the event again");
    }
    int limit = values.number("limit", DEFAULT_LIMIT, PageQuery.MAX_LIMIT);
    long skip = (values.number("page", 1, Integer.MAX_VALUE) - 1L) * limit;
    StoredEvents history = gateway.storedEvents();
    HistoryScan skipped = new HistoryScan(history, query, skip);
    while (skipped.hasNext()) {
      limiter.read(skipped::nextPage);
    }
    if (skipped.ended()) {
      return Reply.json(200, Json.object().<ObjectNode>set("events", Json.array()).putNull("next"));
    } else if (skipped.found() < skip) {
      throw new HttpError(
          400,
          "page: lies beyond the scan limit of %d events; give the last page's next as ?before="
              .formatted(HistoryScan.LIMIT));
    }
    HistoryScan scan = new HistoryScan(history, skipped.rest(), limit);
    return new Reply(200, Reply.JSON, out -> write(scan, out));
  }

  /** Writes the list in parts, since a whole page of large events would not fit the heap. */
  private void write(HistoryScan scan, OutputStream out) throws IOException, InterruptedException {
    // This is only buffered, so a failure of the first read still becomes an error response.
    out.write("{\"events\":[".getBytes(UTF_8));
    while (scan.hasNext()) {
      limiter.send(() -> nextPart(scan), out);
    }
    String next = Json.MAPPER.writeValueAsString(scan.next());
    String unjudged = scan.unjudged() == 0 ? "" : ",\"unjudged\":" + scan.unjudged();
    out.write(("],\"next\":" + next + unjudged + "}").getBytes(UTF_8));
  }

  private static byte[] nextPart(HistoryScan scan) {
    ByteArrayOutputStream part = new ByteArrayOutputStream();
    boolean follows = scan.found() > 0;
    for (StoredMessage event : scan.nextPage()) {
      if (follows || part.size() > 0) {
        part.write(',');
      }
      part.writeBytes(Json.bytes(event.document()));
    }
    return part.toByteArray();
  }
}
