package io.amqprelay.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import org.jspecify.annotations.Nullable;

/**
 * An exchange or a queue, as a command's result names it.
 *
 * @param type of an exchange that is created; else null
 */
public record TopologyItem(String kind, String name, @Nullable String type) {
  public static TopologyItem exchange(String name) {
    return new TopologyItem("exchange", name, null);
  }

  public static TopologyItem exchange(ExchangeSpec created) {
    return new TopologyItem("exchange", created.name(), created.type());
  }

  public static TopologyItem queue(String name) {
    return new TopologyItem("queue", name, null);
  }

  public static TopologyItem read(JsonNode json) {
    return new TopologyItem(
        json.path("kind").asText(), json.path("name").asText(), json.path("type").textValue());
  }

  public ObjectNode toJson() {
    ObjectNode json = Json.object().put("kind", kind).put("name", name);
    return type == null ? json : json.put("type", type);
  }

  /** Such as "the topic exchange posts". */
  public String inWords() {
    return name.isEmpty()
        ? "a queue that the broker names"
        : "the " + (type == null ? "" : type + " ") + kind + " " + name;
  }
}
