package io.amqprelay.http.events;

import io.amqprelay.gateways.auth.Right;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.http.server.HttpCall;
import io.amqprelay.http.server.HttpError;
import io.amqprelay.http.server.Reply;
import io.amqprelay.http.server.Route;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;

/** The routes that publish. They answer 202 only once the broker has confirmed. */
record PublishRoutes(HttpEvents gateway) {
  List<Route> routes() {
    return List.of(
        Route.post("/publish/{event}", Right.PUBLISH, call -> publish(call, () -> body(call))),
        Route.post(
                "/publish",
                Right.PUBLISH,
                call -> publish(call, () -> MessageEnvelope.read(call.body())))
            .keyInBody());
  }

  private static Message body(HttpCall call) {
    Message message = Message.of(call.path("event"), call.body());
    String type = call.header("Content-Type");
    return type == null || type.isBlank() ? message : message.withContentType(type);
  }

  private Reply publish(HttpCall call, Supplier<Message> read) throws InterruptedException {
    String encoding = call.header("Content-Encoding");
    if (encoding != null && !encoding.equalsIgnoreCase("identity")) {
      throw new HttpError(415, "Content-Encoding is not supported; send the body unpacked");
    }
    String given = call.header("Idempotency-Key");
    String id = given == null ? timeOrderedId() : given;
    Message message = HttpEvents.checked(() -> read.get().withId(id));
    HttpEvents.await(gateway.handle().publish(message));
    return Reply.json(202, Map.of("id", id));
  }

  /** A UUIDv7. The document's id starts with it, and CouchDB stores random ids more slowly. */
  private static String timeOrderedId() {
    UUID random = UUID.randomUUID();
    long clock =
        System.currentTimeMillis() << 16 | 0x7000 | (random.getMostSignificantBits() & 0xfff);
    return new UUID(clock, random.getLeastSignificantBits()).toString();
  }
}
