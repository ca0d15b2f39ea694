package io.amqprelay.commands.rpc;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.config.json.Fields;
import io.amqprelay.config.json.Json;
import io.amqprelay.relay.Relay;
import io.amqprelay.relay.reconcile.AddedListener;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The methods, on a relay. */
public final class RelayMethods implements RpcMethods {
  private static final Logger log = LoggerFactory.getLogger(RelayMethods.class);

  private final Relay relay;
  private final Supplier<JsonNode> status;

  /** The status is the relay's, with whatever runs beside it. */
  public RelayMethods(Relay relay, Supplier<JsonNode> status) {
    this.relay = relay;
    this.status = status;
  }

  @Override
  public JsonNode add(JsonNode params) {
    AddedListener added = relay.add(ListenSpec.read(params, ""));
    log.info("add: listener {} consumes from {}", added.id(), added.queue());
    ObjectNode result = Json.object().put("id", added.id()).put("queue", added.queue());
    for (String warning : added.warnings()) {
      log.warn("listener {}: {}", added.id(), warning);
      result.withArrayProperty("warnings").add(warning);
    }
    return result;
  }

  @Override
  public JsonNode remove(JsonNode params) {
    Fields fields = new Fields(params, "");
    String id = fields.text("id");
    fields.refuseUnknown();
    if (id == null || id.isEmpty()) {
      throw fields.error("id", "is missing; name the listener to remove");
    }
    boolean removed = relay.remove(id);
    log.info("remove: listener {} {}", id, removed ? "is removed" : "was not there");
    return Json.object().put("id", id).put("removed", removed);
  }

  @Override
  public JsonNode list(JsonNode params) {
    new Fields(params, "").refuseUnknown();
    ArrayNode specs = Json.array();
    relay.list().forEach(listener -> specs.add(listener.spec().toJson()));
    log.debug("list: {} listeners", specs.size());
    return Json.object().set("listeners", specs);
  }

  @Override
  public JsonNode status(JsonNode params) {
    new Fields(params, "").refuseUnknown();
    log.debug("status: answered");
    return status.get();
  }
}
