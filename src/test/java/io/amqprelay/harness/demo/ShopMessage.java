package io.amqprelay.harness.demo;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Throwables;
import java.util.LinkedHashMap;
import java.util.Map;

/** A message of the invented shop. Its order's id is its correlation id. */
record ShopMessage(String exchange, String routingKey, JsonNode body, Map<String, Object> headers) {
  static final String EVENTS = "shop";
  static final String FAILURES = "shop.failed";

  static ShopMessage event(String routingKey, JsonNode body) {
    return new ShopMessage(EVENTS, routingKey, body, Map.of());
  }

  String correlationId() {
    return body.path("order").asText();
  }

  /** This message as a consumer sets it aside, with the headers that Spring AMQP would give it. */
  ShopMessage failedIn(String queue, RuntimeException cause) {
    Map<String, Object> all = new LinkedHashMap<>(headers);
    all.put("x-original-exchange", "");
    all.put("x-original-routingKey", queue);
    all.put("x-exception-message", String.valueOf(cause.getMessage()));
    all.put("x-exception-stacktrace", Throwables.getStackTraceAsString(cause));
    return new ShopMessage(FAILURES, routingKey, body, all);
  }
}
