package io.amqprelay.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Digest;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/**
 * The config document's keys for events.
 *
 * @param gateways each gateway's options, which only the gateway can check, by its name
 */
public record EventSettings(
    String exchange, CallbackHosts callbackHosts, Map<String, ObjectNode> gateways) {
  static final String DEFAULT_EXCHANGE = "amqp-relay-events";
  public static final String LISTENER = "events";

  static EventSettings read(Fields fields, RelaySettings settings) {
    String exchange = RelaySettings.name(fields, "event-exchange", DEFAULT_EXCHANGE);
    if (exchange.equals(settings.commandExchange())) {
      throw fields.error(
          "event-exchange",
          "is the command exchange, so any event would be a command; choose another name");
    }
    return new EventSettings(exchange, CallbackHosts.read(fields), gateways(fields));
  }

  private static Map<String, ObjectNode> gateways(Fields document) {
    JsonNode json = document.value("gateways");
    if (json == null) {
      return Map.of();
    }
    Fields fields = new Fields(json, document.path("gateways"));
    Map<String, ObjectNode> gateways = new TreeMap<>();
    for (String name : fields.unknown()) {
      JsonNode options = fields.value(name);
      if (options instanceof ObjectNode object) {
        gateways.put(name, object.deepCopy());
      } else if (options != null) {
        throw fields.error(name, "must be an object of options; {} gives the defaults");
      }
    }
    return Collections.unmodifiableMap(gateways);
  }

  /** The built-in listener that stores every event. One of its id in {@code listen} replaces it. */
  public ListenSpec listener() {
    ObjectNode spec = Json.object().put("id", LISTENER).put("exchange", exchange);
    spec.putObject("binding").put("exchange", exchange);
    if (!exchange.equals(DEFAULT_EXCHANGE)) {
      // Installations that share a broker must not share this queue.
      spec.put("queue", "amqp-relay.events." + new Digest().add(exchange).hex(6));
    }
    return ListenSpec.read(spec, "");
  }
}
