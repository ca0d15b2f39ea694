package io.amqprelay.http.api;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.gateways.auth.ApiKeys;
import io.amqprelay.gateways.auth.Right;
import io.amqprelay.http.server.Reply;
import io.amqprelay.http.server.Route;
import io.amqprelay.message.json.Json;
import org.jspecify.annotations.Nullable;

/**
 * Tells a caller the name and the rights of its own key, so that a client offers only what is
 * allowed.
 */
public record KeyRoute(ApiKeys keys) {
  public Route route() {
    return Route.get("/key", Right.READ, call -> Reply.json(200, rightsOf(call.key())))
        .orRight(Right.RETRY);
  }

  private ObjectNode rightsOf(@Nullable String key) {
    ObjectNode json = Json.object().put("name", keys.name(key));
    keys.rights(key).stream().sorted().map(Right::word).forEach(json.putArray("rights")::add);
    return json;
  }
}
