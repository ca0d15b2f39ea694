package io.amqprelay.commands.rpc;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.config.Placement;
import io.amqprelay.config.TopologyItem;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.Relay;
import io.amqprelay.relay.reconcile.AddedListener;
import io.amqprelay.relay.reconcile.CheckedSpec;
import io.amqprelay.relay.reconcile.QueueFate;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The methods, on a relay. */
public final class RelayMethods implements RpcMethods {
  private static final Logger log = LoggerFactory.getLogger(RelayMethods.class);

  private final Relay relay;
  private final String by;
  private final Supplier<JsonNode> status;

  /**
   * The status is the relay's, with whatever runs beside it. The history names {@code by} for each
   * change.
   */
  public RelayMethods(Relay relay, Supplier<JsonNode> status, String by) {
    this.by = by;
    this.relay = relay;
    this.status = status;
  }

  @Override
  public JsonNode add(JsonNode params) {
    AddedListener added = relay.add(ListenSpec.read(params, ""), by);
    log.info("add: listener {} consumes from {}", added.id(), added.queue());
    ObjectNode result = Json.object().put("id", added.id()).put("queue", added.queue());
    for (String warning : added.warnings()) {
      log.warn("listener {}: {}", added.id(), warning);
      result.withArrayProperty("warnings").add(warning);
    }
    for (TopologyItem item : added.created()) {
      log.info("add: created {}", item.inWords());
      result.withArrayProperty("created").add(item.toJson());
    }
    return result;
  }

  @Override
  public JsonNode check(JsonNode params) {
    ListenSpec spec = ListenSpec.read(params, "");
    CheckedSpec checked = relay.check(spec);
    ObjectNode result = Json.object().put("id", spec.id());
    checked.missing().stream().map(TopologyItem::toJson).forEach(result.putArray("missing")::add);
    checked.warnings().forEach(warning -> result.withArrayProperty("warnings").add(warning));
    Placement replaced = checked.replaces();
    if (replaced != null) {
      result.set("replaces", replaced.toJson().put("built-in", checked.replacesBuiltIn()));
    }
    QueueFate left = checked.leaves();
    if (left != null) {
      result.set("leaves", left.toJson());
    }
    return result;
  }

  @Override
  public JsonNode pause(JsonNode params) {
    String id = id(new Fields(params, ""), "pause");
    ObjectNode result = setPaused(id, true);
    relay.list().stream()
        .filter(listener -> listener.id().equals(id))
        .flatMap(listener -> listener.spec().queue().warnings().stream())
        .forEach(warning -> result.withArrayProperty("warnings").add(warning));
    return result;
  }

  @Override
  public JsonNode resume(JsonNode params) {
    return setPaused(id(new Fields(params, ""), "resume"), false);
  }

  private ObjectNode setPaused(String id, boolean paused) {
    boolean changed = relay.setPaused(id, paused, by);
    if (changed) {
      log.info("listener {} is {}", id, paused ? "paused" : "resumed");
    }
    return Json.object().put("id", id).put("paused", paused).put("changed", changed);
  }

  private static String id(Fields fields, String method) {
    String id = fields.text("id");
    fields.refuseUnknown();
    if (id == null || id.isEmpty()) {
      throw fields.error("id", "is missing; name the listener to " + method);
    }
    return id;
  }

  @Override
  public JsonNode remove(JsonNode params) {
    Fields fields = new Fields(params, "");
    boolean dryRun = Boolean.TRUE.equals(fields.flag("dry-run"));
    String id = id(fields, "remove");
    if (dryRun) {
      ObjectNode result = Json.object().put("id", id).put("removed", false);
      relay.fateOfQueue(id).ifPresent(fate -> result.set("leaves", fate.toJson()));
      return result;
    }
    boolean removed = relay.remove(id, by);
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
  public JsonNode databases(JsonNode params) {
    Fields fields = new Fields(params, "");
    String db = fields.text("db");
    fields.refuseUnknown();
    return relay.installation().messages(requireNonNull(relay.config())).diskUse(db);
  }

  @Override
  public JsonNode status(JsonNode params) {
    new Fields(params, "").refuseUnknown();
    log.debug("status: answered");
    return status.get();
  }
}
