package io.amqprelay.http.events;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.gateways.BuiltInHandle;
import io.amqprelay.gateways.auth.Right;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.http.server.HttpCall;
import io.amqprelay.http.server.HttpError;
import io.amqprelay.http.server.Reply;
import io.amqprelay.http.server.ResponseLimiter;
import io.amqprelay.http.server.Route;
import io.amqprelay.message.document.MessageBody;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.read.FeedQuery;
import io.amqprelay.relay.read.Feeds;
import io.amqprelay.relay.read.StoredEvents;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The routes that deliver stored events again. They answer once the broker holds the deliveries.
 */
record ReplayRoutes(HttpEvents gateway, ResponseLimiter limiter) {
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
    limiter.replay(() -> replayOne(gateway.storedEvents(), call.path("id")));
    return Reply.json(200, Map.of("replayed", 1));
  }

  private Void replayOne(StoredEvents history, String id) throws InterruptedException {
    List<JsonNode> found = history.find(id);
    if (found.isEmpty()) {
      throw new HttpError(404, "no stored event has that id");
    } else if (found.size() > 1) {
      throw new HttpError(409, "several events have that id; give the _id of one, from its list");
    }
    JsonNode event = found.get(0);
    Message message = message(history, event);
    if (message == null) {
      throw new HttpError(409, "the event's body was not stored, or has over 16 MiB");
    }
    return HttpEvents.await(replay(message, event));
  }

  private Reply multiple(PathOrQueryValues values) throws InterruptedException {
    values.call().expectOnly("filter", "where", "limit", "after");
    FeedQuery query = values.query("after", false);
    int limit = values.number("limit", Feeds.SCAN_LIMIT, Integer.MAX_VALUE);
    StoredEvents history = gateway.storedEvents();
    List<CompletableFuture<Void>> confirms = new ArrayList<>();
    HistoryScan scan = new HistoryScan(history, query, limit);
    while (scan.hasNext()) {
      limiter.replay(() -> replayEach(history, scan.nextPage(), confirms));
    }
    for (CompletableFuture<Void> confirm : confirms) {
      HttpEvents.await(confirm);
    }
    return Reply.json(200, Json.object().put("replayed", confirms.size()).put("next", scan.next()));
  }

  private List<CompletableFuture<Void>> replayEach(
      StoredEvents history, List<JsonNode> events, List<CompletableFuture<Void>> confirms)
      throws InterruptedException {
    for (JsonNode event : events) {
      Message message = message(history, event);
      if (message != null) {
        confirms.add(replay(message, event));
        HttpEvents.await(gateway.handle().room());
      }
      if (confirms.size() > WINDOW) {
        HttpEvents.await(confirms.get(confirms.size() - 1 - WINDOW));
      }
    }
    return confirms;
  }

  private static @Nullable Message message(StoredEvents history, JsonNode event) {
    MessageBody body = history.body(event, Message.DATA_BYTES);
    if (body == null) {
      return null;
    }
    Message message = Message.of(event.path("routing_key").asText(), body.bytes());
    return body.contentType().isEmpty() ? message : message.withContentType(body.contentType());
  }

  private CompletableFuture<Void> replay(Message message, JsonNode event)
      throws InterruptedException {
    return ((BuiltInHandle) gateway.handle()).replay(message, event);
  }
}
