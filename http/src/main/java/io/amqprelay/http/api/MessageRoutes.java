package io.amqprelay.http.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.amqprelay.gateways.auth.Right;
import io.amqprelay.http.server.HttpCall;
import io.amqprelay.http.server.HttpError;
import io.amqprelay.http.server.Reply;
import io.amqprelay.http.server.ResponseLimiter;
import io.amqprelay.http.server.Route;
import io.amqprelay.message.document.SentBody;
import io.amqprelay.message.document.StoredBody;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.AllowedStores;
import io.amqprelay.relay.rejected.RejectedMessages;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.StoredMessage;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** A single message by its id, and the body of a stored or a rejected one. */
public record MessageRoutes(
    Supplier<AllowedStores> messages,
    Supplier<RejectedMessages> rejected,
    ResponseLimiter limiter) {
  /** They must come after {@code /messages/live}. */
  public List<Route> routes() {
    return List.of(
        Route.get("/messages/{id}", Right.READ, this::document).orToken(),
        Route.get("/messages/{id}/body", Right.READ, this::body).orToken(),
        Route.get("/rejected/{id}/body", Right.READ, call -> body(setAside(call), true)));
  }

  private Reply document(HttpCall call) {
    call.expectOnly("db");
    Supplier<StoredMessage> message = stored(call);
    return new Reply(
        200,
        Reply.JSON,
        out ->
            limiter.send(
                () -> Json.bytes(TokenLimits.visiblePart(call, message.get().document())), out));
  }

  /** To a token, a message of other feeds looks the same as none. */
  private Supplier<StoredMessage> stored(HttpCall call) {
    MessageStore store = TokenLimits.store(call, messages.get());
    String id = call.path("id");
    return () -> {
      StoredMessage message = store.get(id);
      if (message == null || message.feeds().stream().noneMatch(call::mayRead)) {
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

  private Reply body(HttpCall call) throws InterruptedException {
    call.expectOnly("db", "stored");
    TokenLimits.requireWholeBody(call);
    String asStored = requireNonNullElse(call.query("stored"), "false");
    if (!asStored.matches("true|false")) {
      throw new HttpError(400, "stored: must be true or false");
    }
    return body(stored(call), asStored.equals("true"));
  }

  /** An attachment is streamed. Any other body is held whole, and so goes through the limiter. */
  private Reply body(Supplier<StoredMessage> message, boolean asStored)
      throws InterruptedException {
    StoredMessage.BodyCopy attached =
        limiter.read(() -> attachedBody(message.get(), asStored)).orElse(null);
    return Reply.download(
        attached != null
            ? attached::writeTo
            : out -> limiter.send(() -> wholeBody(message.get().body(), asStored), out));
  }

  private static Optional<StoredMessage.BodyCopy> attachedBody(
      StoredMessage message, boolean asStored) {
    StoredBody body = message.body();
    return Optional.ofNullable(
            asStored ? (body.isAttached() ? "body" : null) : body.sentAttachment())
        .map(message::attachment);
  }

  private static byte[] wholeBody(StoredBody body, boolean asStored) {
    return (asStored
            ? Optional.ofNullable(body.spelledJson())
                .map(json -> json.getBytes(UTF_8))
                .or(() -> Optional.ofNullable(body.asStored()))
            : Optional.ofNullable(body.sent()).map(SentBody::bytes))
        .orElseThrow(() -> new HttpError(404, "the message's body was not kept"));
  }
}
