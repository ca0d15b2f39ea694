package io.amqprelay.http.events;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.config.Json;
import io.amqprelay.gateways.auth.Right;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.http.server.HttpCall;
import io.amqprelay.http.server.HttpError;
import io.amqprelay.http.server.Reply;
import io.amqprelay.http.server.ResponseLimiter;
import io.amqprelay.http.server.Route;
import io.amqprelay.relay.read.FeedQuery;
import io.amqprelay.relay.read.Feeds;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * The routes that deliver stored events again. They answer once the broker holds the deliveries.
 */
record ReplayRoutes(HttpEvents gateway, ResponseLimiter turns) {
  /** How many replays may wait for their confirms. */
  private static final int WINDOW = 200;

  List<Route> routes() {
    List<Route> routes = new ArrayList<>();
    for (String base : List.of("/events/reply", "/events/replay")) {
      routes.add(Route.post(base + "/single/{id}", Right.SUBSCRIBE, this::single));
      routes.addAll(
          PathOrQueryValues.routes(
              "POST",
              base + "/multiple/{event}",
              Right.SUBSCRIBE,
              List.of("filter", "limit"),
              this::multiple));
    }
    return routes;
  }

  private Reply single(HttpCall call) throws InterruptedException {
    turns.take(() -> replayOne(gateway.history(), call.path("id")));
    return Reply.json(200, Map.of("replayed", 1));
  }

  private void replayOne(EventHistory history, String id) throws InterruptedException {
    JsonNode event = history.find(id);
    Message message = history.message(event);
    if (message == null) {
      throw new HttpError(409, "the event's body was not stored, or has over 16 MiB");
    }
    HttpEvents.await(replay(message, event));
  }

  private Reply multiple(PathOrQueryValues values) throws InterruptedException {
    values.call().expectOnly("filter", "limit", "after");
    FeedQuery query = values.query("after", false);
    int limit = values.number("limit", Feeds.SCAN_LIMIT, Integer.MAX_VALUE);
    EventHistory history = gateway.history();
    List<CompletableFuture<Void>> confirms = new ArrayList<>();
    HistoryScan walk = new HistoryScan(history, query, limit);
    while (walk.goesOn()) {
      turns.take(() -> replayEach(history, walk.step(), confirms));
    }
    for (CompletableFuture<Void> confirm : confirms) {
      HttpEvents.await(confirm);
    }
    return Reply.json(200, Json.object().put("replayed", confirms.size()).put("next", walk.next()));
  }

  private void replayEach(
      EventHistory history, List<JsonNode> events, List<CompletableFuture<Void>> confirms)
      throws InterruptedException {
    for (JsonNode event : events) {
      Message message = history.message(event);
      if (message != null) {
        confirms.add(replay(message, event));
        HttpEvents.await(gateway.relay().room());
      }
      if (confirms.size() > WINDOW) {
        HttpEvents.await(confirms.get(confirms.size() - 1 - WINDOW));
      }
    }
  }

  private CompletableFuture<Void> replay(Message message, JsonNode event)
      throws InterruptedException {
    return gateway.relay().kept().replay(message, Instant.parse(event.path("received").asText()));
  }
}
