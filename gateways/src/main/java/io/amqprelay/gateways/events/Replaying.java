package io.amqprelay.gateways.events;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.config.Json;
import io.amqprelay.gateways.http.Call;
import io.amqprelay.gateways.http.HttpError;
import io.amqprelay.gateways.http.Reply;
import io.amqprelay.gateways.http.Right;
import io.amqprelay.gateways.http.Route;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.relay.feed.FeedQuery;
import io.amqprelay.relay.feed.Feeds;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * The routes that deliver stored events again. They answer once the broker holds the deliveries.
 */
record Replaying(HttpEvents gateway) {
  /** How many replays may wait for their confirms. */
  private static final int WINDOW = 200;

  List<Route> routes() {
    List<Route> routes = new ArrayList<>();
    for (String base : List.of("/events/reply", "/events/replay")) {
      routes.add(Route.post(base + "/single/{id}", Right.SUBSCRIBE, this::single));
      routes.addAll(
          Segments.routes(
              "POST",
              base + "/multiple/{event}",
              Right.SUBSCRIBE,
              List.of("filter", "limit"),
              this::multiple));
    }
    return routes;
  }

  private Reply single(Call call) throws InterruptedException {
    History history = gateway.history();
    JsonNode event = history.find(call.path("id"));
    Message message = history.message(event);
    if (message == null) {
      throw new HttpError(409, "the event's body was not stored, or has over 16 MiB");
    }
    HttpEvents.await(replay(message, event));
    return Reply.json(200, Map.of("replayed", 1));
  }

  private Reply multiple(Segments values) throws IOException, InterruptedException {
    values.call().expectOnly("filter", "limit", "after");
    FeedQuery query = values.query("after", false);
    int limit = values.number("limit", Feeds.SCAN_LIMIT, Integer.MAX_VALUE);
    History history = gateway.history();
    List<CompletableFuture<Void>> confirms = new ArrayList<>();
    History.Walked walked =
        history.walk(
            query,
            limit,
            event -> {
              Message message = history.message(event);
              if (message != null) {
                confirms.add(replay(message, event));
                HttpEvents.await(gateway.relay().room());
              }
              if (confirms.size() > WINDOW) {
                HttpEvents.await(confirms.get(confirms.size() - 1 - WINDOW));
              }
            });
    for (CompletableFuture<Void> confirm : confirms) {
      HttpEvents.await(confirm);
    }
    return Reply.json(
        200, Json.object().put("replayed", confirms.size()).put("next", walked.nextText()));
  }

  private CompletableFuture<Void> replay(Message message, JsonNode event)
      throws InterruptedException {
    return gateway.relay().kept().replay(message, Instant.parse(event.path("received").asText()));
  }
}
