package io.amqprelay.relay;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.connect.Endpoint;
import io.amqprelay.message.json.Json;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The nodes that a relay was given for one server.
 *
 * @param current the one in use; null while there is no connection
 */
public record NodesInUse(Endpoint.@Nullable Node current, List<Endpoint.Node> all) {
  ObjectNode toJson() {
    ObjectNode json = Json.object().put("current", current == null ? null : current.toString());
    ArrayNode names = json.putArray("all");
    all.forEach(node -> names.add(node.toString()));
    return json;
  }
}
