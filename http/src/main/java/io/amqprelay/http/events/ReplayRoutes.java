package io.amqprelay.http.events;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.gateways.BuiltInHandle;
import io.amqprelay.gateways.auth.Right;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.http.server.HttpCall;
import io.amqprelay.http.server.HttpError;
import io.amqprelay.http.server.Reply;
import io.amqprelay.http.server.ResponseLimiter;
import io.amqprelay.http.server.Route;
import io.amqprelay.message.body.Body;
import io.amqprelay.message.body.ContentType;
import io.amqprelay.message.document.SentBody;
import io.amqprelay.message.json.Json;
import io.amqprelay.store.PageQuery;
import io.amqprelay.store.StoredMessage;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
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
    AtomicInteger inexact = new AtomicInteger();
    limiter.replay(() -> replayOne(gateway.storedEvents(), call.path("id"), inexact));
    return Reply.json(200, counts(1, inexact));
  }

  /** {@code inexact} counts the events that had only their value, and not their bytes. */
  private static ObjectNode counts(int replayed, AtomicInteger inexact) {
    ObjectNode json = Json.object().put("replayed", replayed);
    return inexact.get() == 0 ? json : json.put("inexact", inexact.get());
  }

  private Void replayOne(StoredEvents history, String id, AtomicInteger inexact)
      throws InterruptedException {
    List<StoredMessage> found = history.find(id);
    if (found.isEmpty()) {
      throw new HttpError(404, "no stored event has that id");
    } else if (found.size() > 1) {
      throw new HttpError(409, "several events have that id; give the _id of one, from its list");
    }
    StoredMessage event = found.get(0);
    Message message = message(event, inexact);
    if (message == null) {
      throw new HttpError(409, "the event's body was not stored, or has over 16 MiB");
    }
    return HttpEvents.await(replay(message, event));
  }

  private Reply multiple(PathOrQueryValues values) throws InterruptedException {
    values.call().expectOnly("filter", "where", "limit", "after");
    PageQuery query = values.query("after", false);
    int limit = values.number("limit", HistoryScan.LIMIT, Integer.MAX_VALUE);
    StoredEvents history = gateway.storedEvents();
    List<CompletableFuture<Void>> confirms = new ArrayList<>();
    AtomicInteger inexact = new AtomicInteger();
    HistoryScan scan = new HistoryScan(history, query, limit);
    while (scan.hasNext()) {
      limiter.replay(() -> replayEach(scan.nextPage(), confirms, inexact));
    }
    for (CompletableFuture<Void> confirm : confirms) {
      HttpEvents.await(confirm);
    }
    ObjectNode answer = counts(confirms.size(), inexact).put("next", scan.next());
    return Reply.json(200, scan.unjudged() == 0 ? answer : answer.put("unjudged", scan.unjudged()));
  }

  private List<CompletableFuture<Void>> replayEach(
      List<StoredMessage> events, List<CompletableFuture<Void>> confirms, AtomicInteger inexact)
      throws InterruptedException {
    for (StoredMessage event : events) {
      Message message = message(event, inexact);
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

  /** The event as it was first delivered: its exact bytes, unpacked. */
  private static @Nullable Message message(StoredMessage event, AtomicInteger inexact) {
    SentBody body = StoredEvents.body(event, Message.DATA_BYTES);
    if (body == null) {
      return null;
    }
    inexact.addAndGet(body.exact() ? 0 : 1);
    Message message =
        Message.of(
            event.document().path("routing_key").asText(),
            Body.of(body.properties(), body.bytes()).content());
    String type = ContentType.of(body.properties()).text();
    return type.isEmpty() ? message : message.withContentType(type);
  }

  private CompletableFuture<Void> replay(Message message, StoredMessage event)
      throws InterruptedException {
    return ((BuiltInHandle) gateway.handle()).replay(message, event.document());
  }
}
