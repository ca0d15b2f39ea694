package io.amqprelay.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import java.util.List;

/** The arguments of {@code queue.bind}, for the listener's own queue. */
public record BindingSpec(String exchange, String routingKey, Arguments arguments) {

  static BindingSpec read(
      JsonNode json, String path, QueueSpec queue, List<ExchangeSpec> exchanges) {
    Fields fields = new Fields(json, path);
    String exchange = fields.name("exchange");
    String routingKey = fields.name("routing-key");
    String boundQueue = fields.name("queue");
    Arguments arguments = Arguments.read(fields);
    fields.flag("no-wait");
    fields.refuseUnknown();
    if (exchange == null || exchange.isEmpty()) {
      throw fields.error("exchange", "is missing; name the exchange to bind to");
    }
    if (boundQueue != null && !boundQueue.isEmpty() && !boundQueue.equals(queue.name())) {
      throw fields.error("queue", "is not the listener's queue; leave it out");
    }
    if (routingKey == null) {
      boolean direct =
          exchanges.stream().anyMatch(e -> e.name().equals(exchange) && e.type().equals("direct"));
      routingKey = direct ? "" : "#";
    }
    return new BindingSpec(exchange, routingKey, arguments);
  }

  /** Whether its key is a whole number above 0, as a consistent-hash exchange demands. */
  public boolean hasWeight() {
    return routingKey.matches("\\+?0*[1-9][0-9]*");
  }

  ObjectNode toJson() {
    ObjectNode json = Json.object().put("exchange", exchange).put("routing-key", routingKey);
    arguments.writeTo(json);
    return json;
  }
}
