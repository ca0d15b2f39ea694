package io.amqprelay.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;

/**
 * A listener on an actual queue.
 *
 * @param queue its name; empty while the broker has not chosen one
 */
public record Placement(ListenSpec spec, String queue) {

  public static Placement read(JsonNode json, String path) {
    Fields fields = new Fields(json, path);
    String queue = fields.name("queue");
    JsonNode spec = fields.value("listener");
    if (queue == null || spec == null) {
      throw new ConfigException(path, "needs the keys queue and listener");
    }
    return new Placement(ListenSpec.read(spec, fields.path("listener")), queue);
  }

  public String id() {
    return spec.id();
  }

  public ObjectNode toJson() {
    return Json.object().put("queue", queue).set("listener", spec.toJson());
  }
}
