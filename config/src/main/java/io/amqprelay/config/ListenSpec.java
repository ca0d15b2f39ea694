package io.amqprelay.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Digest;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import java.util.List;

/** What one listener listens to: the parameters of {@code add}, and an item of {@code listen}. */
public record ListenSpec(
    String id,
    QueueSpec queue,
    List<ExchangeSpec> exchanges,
    List<BindingSpec> bindings,
    ListenCommand command) {
  static final String OWN_QUEUE_PREFIX = "amqp-relay.";
  private static final int ID_BYTES = Fields.NAME_BYTES - OWN_QUEUE_PREFIX.length();

  /**
   * Reads a spec; {@code path} says where it stands, and is empty for a command's parameters.
   *
   * @throws ConfigException naming the path of the first bad key
   */
  public static ListenSpec read(JsonNode json, String path) {
    Fields fields = new Fields(json, path);
    String id = fields.name("id");
    JsonNode queueJson = fields.value("queue");
    QueueSpec queue =
        queueJson == null ? QueueSpec.OWN : QueueSpec.read(queueJson, fields.path("queue"));
    List<ExchangeSpec> exchanges = fields.list("exchange", ExchangeSpec::read);
    List<BindingSpec> bindings =
        fields.list("binding", (item, at) -> BindingSpec.read(item, at, queue, exchanges));
    JsonNode commandJson = fields.value("command");
    ListenCommand command =
        commandJson == null
            ? ListenCommand.NONE
            : ListenCommand.read(commandJson, fields.path("command"));
    fields.refuseUnknown();
    if (id == null) {
      id = new ListenSpec("", queue, exchanges, bindings, command).derivedId();
    } else if (id.isEmpty() || id.getBytes(UTF_8).length > ID_BYTES) {
      throw fields.error("id", "must have 1 to " + ID_BYTES + " bytes");
    }
    return new ListenSpec(id, queue, exchanges, bindings, command);
  }

  /** The id that this spec gets if it is given without one. */
  public String derivedId() {
    return "listener-" + new Digest().add(Json.canonical(toJson().put("id", ""))).hex(6);
  }

  /** The n-th name for a queue of the relay's own, where {@link #queueName} is taken. */
  String furtherQueueName(int n) {
    // Fifty characters have at most 200 bytes, which leaves room for the rest.
    int end = id.offsetByCodePoints(0, Math.min(50, id.codePointCount(0, id.length())));
    String suffix = new Digest().add(id).add(Integer.toString(n)).hex(4);
    return OWN_QUEUE_PREFIX + id.substring(0, end) + "." + suffix;
  }

  /** The same listener on a durable queue that the relay names, and so may drain and delete. */
  public ListenSpec onOwnQueue() {
    return new ListenSpec(id, QueueSpec.OWN, exchanges, bindings, command);
  }

  /** The queue's usual name; empty where the broker chooses it. */
  public String queueName() {
    String name = queue.name();
    return name == null ? OWN_QUEUE_PREFIX + id : name;
  }

  /** The spec in its standard spelling, which {@link #read} turns into an equal one. */
  public ObjectNode toJson() {
    ObjectNode json = Json.object().put("id", id);
    if (!queue.equals(QueueSpec.OWN)) {
      json.set("queue", queue.toJson());
    }
    exchanges.forEach(exchange -> json.withArrayProperty("exchange").add(exchange.toJson()));
    bindings.forEach(binding -> json.withArrayProperty("binding").add(binding.toJson()));
    if (!command.equals(ListenCommand.NONE)) {
      json.set("command", command.toJson());
    }
    return json;
  }
}
