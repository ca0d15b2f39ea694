package io.amqprelay.http.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.gateways.auth.Right;
import io.amqprelay.http.server.HttpCall;
import io.amqprelay.http.server.HttpError;
import io.amqprelay.http.server.Reply;
import io.amqprelay.http.server.Route;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.history.History;
import io.amqprelay.relay.rejected.RejectedMessages;
import io.amqprelay.relay.rejected.RejectedOverview;
import io.amqprelay.relay.rejected.RetryOutcome;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The messages that were set aside: their list, retries and discards. */
public record RejectedRoutes(Supplier<RejectedMessages> messages, History history) {
  private static final String WHAT = "rejected messages";

  public List<Route> routes() {
    return List.of(
        Route.get("/rejected", Right.READ, this::list),
        Route.get("/rejected/{id}", Right.READ, this::show),
        Route.delete("/rejected/{id}", Right.ADMIN, this::discard),
        Route.post("/rejected/retry", Right.ADMIN, this::retryPage),
        Route.post("/rejected/{id}/retry", Right.ADMIN, this::retryOne));
  }

  private Reply list(HttpCall call) {
    call.expectOnly("limit", "after", "bodies", "order", "reason");
    int limit = call.number("limit", 50, 1, 100);
    String bodies = requireNonNullElse(call.query("bodies"), "false");
    if (!bodies.matches("true|false")) {
      throw new HttpError(400, "bodies: must be true or false");
    }
    String order = requireNonNullElse(call.query("order"), "id");
    if (!order.matches("id|newest")) {
      throw new HttpError(400, "order: must be id or newest");
    }
    RejectedMessages rejected = messages.get();
    ObjectNode json = Json.object();
    RejectedMessages.Page page;
    if (order.equals("newest")) {
      RejectedOverview overview =
          RejectedOverview.of(rejected.all(null), call.given("reason"), call.query("after"), limit);
      page = overview.page();
      json.put("total", overview.total()).putArray("groups").addAll(overview.groups());
    } else if (call.hasQuery("reason")) {
      throw new HttpError(400, "reason: needs order=newest");
    } else {
      page = rejected.page(call.query("after"), limit);
      json.put("total", rejected.count());
    }
    ArrayNode documents = json.putArray("rejected");
    page.documents()
        .forEach(it -> documents.add(bodies.equals("true") ? rejected.withBody(it) : it));
    return Reply.json(200, json.put("next", page.next()));
  }

  private Reply show(HttpCall call) {
    call.expectOnly();
    return Reply.json(200, messages.get().withBody(named(call)));
  }

  private synchronized Reply discard(HttpCall call) {
    call.expectOnly();
    messages.get().discard(Stream.of(named(call)));
    history.add(call.caller(), "discard", WHAT, 1);
    return Reply.json(200, Json.object().put("id", call.path("id")));
  }

  private JsonNode named(HttpCall call) {
    JsonNode document = messages.get().read(call.path("id"));
    if (document == null) {
      throw new HttpError(404, "there is no rejected message " + call.path("id"));
    }
    return document;
  }

  /** Retries run one at a time, since each holds a whole message. */
  private synchronized Reply retryOne(HttpCall call) {
    List<RetryOutcome> outcomes = new ArrayList<>();
    messages.get().retry(Stream.of(named(call)), outcomes::add);
    history.add(call.caller(), "retry", WHAT, outcomes.size());
    if (outcomes.isEmpty()) {
      throw new HttpError(404, "the rejected message was discarded meanwhile");
    }
    RetryOutcome outcome = outcomes.get(0);
    if (outcome.kind() == RetryOutcome.Kind.REJECTED) {
      throw new HttpError(409, "refused again: " + outcome.reason());
    }
    return Reply.json(200, outcome.toJson());
  }

  private synchronized Reply retryPage(HttpCall call) {
    call.expectOnly("limit", "after");
    RejectedMessages rejected = messages.get();
    RejectedMessages.Page page =
        rejected.page(call.query("after"), call.number("limit", 100, 1, 1000));
    List<RetryOutcome> outcomes = new ArrayList<>();
    rejected.retry(page.documents().stream(), outcomes::add);
    history.add(call.caller(), "retry", WHAT, outcomes.size());
    ObjectNode json = Json.object();
    json.putArray("results").addAll(outcomes.stream().map(RetryOutcome::toJson).toList());
    for (RetryOutcome.Kind kind : RetryOutcome.Kind.values()) {
      json.put(kind.word(), outcomes.stream().filter(it -> it.kind() == kind).count());
    }
    return Reply.json(200, json.put("next", page.next()));
  }
}
