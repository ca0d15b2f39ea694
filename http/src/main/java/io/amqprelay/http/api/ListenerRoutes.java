package io.amqprelay.http.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import io.amqprelay.config.Config;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.config.Placement;
import io.amqprelay.gateways.auth.Right;
import io.amqprelay.http.server.HttpError;
import io.amqprelay.http.server.Reply;
import io.amqprelay.http.server.Route;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.Relay;
import io.amqprelay.relay.consume.SampleResult;
import java.util.List;

/** The listeners of the config document, and what a spec would make of a sample message. */
public record ListenerRoutes(Relay relay) {
  public List<Route> routes() {
    return List.of(
        Route.get("/listeners", Right.READ, call -> Reply.json(200, list())),
        Route.post(
            "/listeners/preview", Right.ADMIN, call -> Reply.json(200, preview(call.json()))));
  }

  private static ObjectNode preview(JsonNode request) {
    Fields fields = new Fields(request, "");
    JsonNode spec = fields.value("listener");
    String routingKey = requireNonNullElse(fields.name("routing-key"), "sample");
    String body = requireNonNullElse(fields.text("body"), "");
    fields.refuseUnknown();
    if (spec == null) {
      throw fields.error("listener", "is missing; give a listen spec");
    }
    SampleResult result =
        SampleResult.of(
            ListenSpec.read(spec, ""), routingKey, new BasicProperties(), body.getBytes(UTF_8));
    ObjectNode json = Json.object().put("rejected", result.rejected());
    result.notes().forEach(json.putArray("notes")::add);
    return json.set("document", result.document());
  }

  private ObjectNode list() {
    HttpError.requireConfig(relay.config());
    Config config = relay.latestConfig();
    ObjectNode json = Json.object();
    ArrayNode listeners = json.putArray("listeners");
    for (Placement each : config.listen()) {
      listeners.add(each.toJson().put("paused", config.paused().contains(each.id())));
    }
    config.draining().stream().map(Placement::toJson).forEach(json.putArray("draining")::add);
    return json;
  }
}
