package io.amqprelay.http.api;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.gateways.auth.Right;
import io.amqprelay.http.server.HttpCall;
import io.amqprelay.http.server.HttpError;
import io.amqprelay.http.server.Reply;
import io.amqprelay.http.server.ResponseLimiter;
import io.amqprelay.http.server.Route;
import io.amqprelay.message.document.MessageEdit;
import io.amqprelay.message.document.RestoredMessage;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.select.Selection;
import io.amqprelay.relay.Relay;
import io.amqprelay.relay.history.History;
import io.amqprelay.relay.replay.DeadLetterQuery;
import io.amqprelay.relay.replay.DeadLetters;
import io.amqprelay.relay.replay.RepublishTarget;
import io.amqprelay.relay.replay.Republisher;
import io.amqprelay.store.DeadLetterState;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.StateChange;
import io.amqprelay.store.StoredMessage;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The routes that send stored messages back, or change the states of dead letters. Each takes its
 * parameters from the query, or from a JSON body.
 */
public record SendRoutes(Relay relay, ResponseLimiter limiter) {
  public List<Route> routes() {
    return List.of(
        Route.post("/messages/republish", Right.RETRY, call -> limited(() -> republish(call))),
        Route.post("/dead-letters/retry", Right.RETRY, call -> limited(() -> retry(call))),
        Route.post("/dead-letters/{id}/retry", Right.RETRY, call -> limited(() -> retryOne(call))),
        Route.post(
            "/dead-letters/dismiss",
            Right.RETRY,
            call -> limited(() -> change(call, DeadLetterState.DISMISSED, "dismiss", "dismissed"))),
        Route.post(
            "/dead-letters/reopen",
            Right.RETRY,
            call -> limited(() -> change(call, DeadLetterState.OPEN, "reopen", "reopened"))));
  }

  private Reply limited(Supplier<ObjectNode> work) {
    return limiter.json(ResponseLimiter.Lane.SEND, work);
  }

  private MessageStore store(HttpCall call) {
    return relay
        .installation()
        .messages(HttpError.requireConfig(relay.config()))
        .get(call.query("db"));
  }

  /** An empty parameter is a client's unset variable, and ignoring it would act on more. */
  private static Selection selection(HttpCall call, Stream<String> others) {
    List<String> names = Stream.concat(others, Stream.of("db")).toList();
    call.takeBodyAsQuery(
        Stream.concat(SelectionParameters.NAMES.stream(), names.stream()).toList());
    SelectionParameters.NAMES.stream()
        .filter(name -> !name.equals("feed") && call.queries(name).contains(""))
        .findFirst()
        .ifPresent(
            name -> {
              throw new HttpError(400, name + ": is empty; give a value, or leave it out");
            });
    return SelectionParameters.read(call, names.toArray(String[]::new));
  }

  private ObjectNode republish(HttpCall call) {
    Selection selection =
        selection(
            call,
            Stream.concat(SendRequest.PARAMETERS.stream(), Stream.of("to_exchange", "to_origin")));
    if (selection.isAll()) {
      throw new HttpError(
          400, "say which messages, such as feed=NAME; for every message, say match=%23");
    }
    SendRequest request = new SendRequest(call);
    MessageStore store = store(call);
    Republisher.Settings settings =
        request.settings(
            RepublishTarget.of(
                request.queue(), call.given("to_exchange"), call.flag("to_origin"), ""),
            MessageEdit.NONE);
    return request.run(
        relay,
        new Republisher(store, selection, request.resumed(), settings, request.observer()),
        "republish",
        History.describe(store.name(), selection) + ", to " + settings.target());
  }

  private ObjectNode retry(HttpCall call) {
    Selection selection =
        selection(
            call,
            Stream.concat(SendRequest.PARAMETERS.stream(), DeadLetterRoutes.PARAMETERS.stream()));
    return retry(
        call,
        new DeadLetters(store(call)),
        DeadLetterRoutes.query(call, selection).explicit(""),
        MessageEdit.NONE);
  }

  private ObjectNode retry(
      HttpCall call, DeadLetters letters, DeadLetterQuery query, MessageEdit edit) {
    SendRequest request = new SendRequest(call);
    Republisher.Settings settings =
        request.settings(
            RepublishTarget.of(request.queue(), null, request.queue() == null, ""), edit);
    return request.run(
        relay,
        letters.retry(query, request.resumed(), settings, call.caller(), request.observer()),
        edit.isNone() ? "retry" : "edit",
        letters.describe(query) + ", to " + settings.target());
  }

  private ObjectNode retryOne(HttpCall call) {
    String[] names = {"to_queue", "dry_run", "without_user_id", "db"};
    ObjectNode given = call.takeBodyAsQuery(List.of(names), "body", "base64", "headers");
    call.expectOnly(names);
    DeadLetters letters = new DeadLetters(store(call));
    try {
      StoredMessage stored = letters.open(call.path("id"));
      ObjectNode answer =
          retry(
              call,
              letters,
              DeadLetterQuery.of(
                  Selection.ALL.withDocumentIds(List.of(stored.id()), "id"), null, null, null, ""),
              edit(
                  given,
                  RestoredMessage.of(stored.document(), stored.attachments(), queue -> true)));
      if (answer.path("sent").asLong() == 0) {
        throw new IOException(
            answer
                .at("/skipped-messages/0/reason")
                .asText("someone else has dealt with it meanwhile"));
      }
      return answer;
    } catch (DeadLetters.NotOpenException e) {
      throw new HttpError(e.exists() ? 409 : 404, String.valueOf(e.getMessage()));
    } catch (IOException e) {
      throw new HttpError(409, "it is not sent: " + e.getMessage());
    }
  }

  /**
   * A string as {@code body} is the body's exact text, and any other value is sent as compact JSON.
   */
  private static MessageEdit edit(ObjectNode given, RestoredMessage message) {
    JsonNode body = given.path("body");
    byte[] bytes = null;
    if ((given.has("headers") && !given.get("headers").isObject())
        || (given.has("body") && given.has("base64"))) {
      throw new HttpError(400, "give headers as an object, and only one of body and base64");
    } else if (given.hasNonNull("body")) {
      bytes =
          (body.isTextual() ? body.asText() : body.toString())
              .getBytes(message.content().text().type().charset());
    } else if (given.hasNonNull("base64")) {
      try {
        bytes = given.get("base64").binaryValue();
      } catch (IOException e) {
        throw new HttpError(400, "base64: is not base64");
      }
    }
    return MessageEdit.of(Optional.ofNullable(bytes), given.withObjectProperty("headers"))
        .checkedFor(message);
  }

  private ObjectNode change(HttpCall call, DeadLetterState state, String action, String done) {
    Selection selection =
        selection(call, Stream.concat(DeadLetterRoutes.PARAMETERS.stream(), Stream.of("note")));
    DeadLetterQuery query = DeadLetterRoutes.query(call, selection).explicit("");
    DeadLetters letters = new DeadLetters(store(call));
    StateChange change =
        new StateChange(state, Instant.now(), call.caller(), call.query("note"), null);
    AtomicLong changed = new AtomicLong();
    DeadLetters.Changed outcome =
        HistoryRoutes.history(relay)
            .during(
                call.caller(),
                action,
                letters.describe(query),
                changed::get,
                () -> letters.change(query, change, changed::addAndGet));
    return outcome.addTo(Json.object().put(done, changed.get()));
  }
}
