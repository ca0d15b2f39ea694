package io.amqprelay.http.api;

import io.amqprelay.gateways.auth.Right;
import io.amqprelay.http.server.HttpCall;
import io.amqprelay.http.server.HttpError;
import io.amqprelay.http.server.Reply;
import io.amqprelay.http.server.ResponseLimiter;
import io.amqprelay.http.server.Route;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.read.Feeds;
import io.amqprelay.relay.read.MessageReader;
import io.amqprelay.relay.read.Selection;
import io.amqprelay.relay.read.StoredMessage;
import io.amqprelay.relay.rejected.RejectedMessages;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** A single message by its id, and the body of a stored or a rejected one. */
public record MessageRoutes(
    Supplier<MessageReader> messages,
    Supplier<RejectedMessages> rejected,
    ResponseLimiter limiter) {
  /** They must come after {@code /messages/live}. */
  public List<Route> routes() {
    return List.of(
        Route.get("/messages/{id}", Right.READ, this::document).orToken(),
        Route.get("/messages/{id}/body", Right.READ, call -> body(stored(call))).orToken(),
        Route.get("/rejected/{id}/body", Right.READ, call -> body(setAside(call))));
  }

  private Reply document(HttpCall call) {
    Supplier<StoredMessage> message = stored(call);
    return new Reply(
        200, Reply.JSON, out -> limiter.send(() -> Json.bytes(message.get().document()), out));
  }

  /** To a token, a message of other feeds looks the same as none. */
  private Supplier<StoredMessage> stored(HttpCall call) {
    call.expectOnly("db");
    Feeds feeds = messages.get().feeds(call.query("db"));
    String id = call.path("id");
    return () -> {
      StoredMessage message = feeds.message(id);
      if (message == null || Selection.feedsOf(message.document()).noneMatch(call::mayRead)) {
        throw new HttpError(
            404,
            "there is no message with the _id "
                + id
                + "; /messages?message_id= finds one by its message_id");
      }
      return message;
    };
  }

  private Supplier<StoredMessage> setAside(HttpCall call) {
    if (call.hasQuery("db")) {
      throw new HttpError(400, "db: all databases share one rejected database; leave it out");
    }
    String id = call.path("id");
    return () -> {
      StoredMessage message = rejected.get().message(id);
      if (message == null) {
        throw new HttpError(404, "there is no rejected message " + id);
      }
      return message;
    };
  }

  /** An attachment is streamed. Any other body is held whole, and so goes through the limiter. */
  private Reply body(Supplier<StoredMessage> message) throws InterruptedException {
    StoredMessage.BodyCopy attached =
        limiter.read(() -> Optional.ofNullable(message.get().attachedBody())).orElse(null);
    return Reply.download(
        attached != null
            ? attached::writeTo
            : out -> limiter.send(() -> inlineBody(message.get()), out));
  }

  private static byte[] inlineBody(StoredMessage message) {
    byte[] body = message.inlineBody();
    if (body == null) {
      throw new HttpError(404, "the message's body was not kept");
    }
    return body;
  }
}
