package io.amqprelay.relay;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.reconcile.ListenerStatus;
import io.amqprelay.store.IndexStatus;
import java.util.List;

/**
 * How one relay is doing.
 *
 * @param hasLeader whether this relay leads, or sees that another does
 * @param configValid false while {@code problems} names a mistake in the config document
 * @param problems what is wrong beyond a single listener
 */
public record RelayStatus(
    String relay,
    boolean leader,
    boolean hasLeader,
    NodesInUse rabbitmq,
    NodesInUse couchdb,
    boolean configValid,
    List<String> problems,
    List<ListenerStatus> listeners,
    List<IndexStatus> indexes,
    List<ObjectNode> retention) {
  public ObjectNode toJson() {
    ObjectNode json =
        Json.object().put("relay", relay).put("lead", leader).put("has-leader", hasLeader);
    json.put("config-valid", configValid);
    ObjectNode nodes = json.putObject("nodes");
    nodes.set("rabbitmq", rabbitmq.toJson());
    nodes.set("couchdb", couchdb.toJson());
    problems.forEach(json.putArray("problems")::add);
    ArrayNode items = json.putArray("listeners");
    listeners.forEach(listener -> items.add(listener.toJson()));
    json.putArray("indexes").addAll(indexes.stream().map(IndexStatus::toJson).toList());
    retention.forEach(status -> json.withArrayProperty("retention").add(status));
    return json;
  }
}
