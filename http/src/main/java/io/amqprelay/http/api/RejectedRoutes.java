package io.amqprelay.http.api;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.config.json.Json;
import io.amqprelay.gateways.auth.Right;
import io.amqprelay.http.server.HttpCall;
import io.amqprelay.http.server.HttpError;
import io.amqprelay.http.server.Reply;
import io.amqprelay.http.server.Route;
import io.amqprelay.relay.rejected.RejectedMessages;
import java.util.List;
import java.util.function.Supplier;

/** The messages that were set aside, and their retry. */
public record RejectedRoutes(Supplier<RejectedMessages> messages) {
  public List<Route> routes() {
    return List.of(
        Route.get("/rejected", Right.READ, this::list),
        Route.post("/rejected/{id}/retry", Right.ADMIN, call -> retry(call.path("id"))));
  }

  private Reply list(HttpCall call) {
    call.expectOnly("limit", "after");
    int limit = call.number("limit", 50, 1, 100);
    RejectedMessages.Page page = messages.get().page(call.query("after"), limit);
    return Reply.json(
        200, Json.object().putPOJO("rejected", page.documents()).put("next", page.next()));
  }

  /** One at a time, since each holds a whole message. */
  private synchronized Reply retry(String id) {
    RejectedMessages rejected = messages.get();
    JsonNode document = rejected.read(id);
    if (document == null) {
      throw new HttpError(404, "there is no rejected message " + id);
    }
    String refusal = rejected.retry(document);
    if (refusal != null) {
      throw new HttpError(409, "refused again: " + refusal);
    }
    return Reply.json(200, Json.object().put("id", id));
  }
}
