package io.amqprelay.config;

import static io.amqprelay.config.Flags.Flag.AUTO_DELETE;
import static io.amqprelay.config.Flags.Flag.DURABLE;
import static io.amqprelay.config.Flags.Flag.EXCLUSIVE;
import static io.amqprelay.config.Flags.Flag.PASSIVE;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The arguments of {@code queue.declare}.
 *
 * @param name null if the relay names the queue, empty if the broker does
 */
public record QueueSpec(@Nullable String name, Flags flags, Arguments arguments) {
  /** The prefix of the relay's internal queues, which no listener may use. */
  public static final String INTERNAL_PREFIX = "amqp-relay:";

  static final QueueSpec OWN = new QueueSpec(null, Flags.NONE, Arguments.NONE);

  private static final List<Map.Entry<String, String>> LOSSY_ARGUMENTS =
      List.of(
          Map.entry("x-message-ttl", "the broker drops messages that wait longer"),
          Map.entry("x-max-age", "the broker drops messages that are older"),
          Map.entry(
              "x-expires",
              "the broker deletes the queue when the relay is away or the listener is paused for longer"),
          Map.entry("x-max-length", "the broker drops or refuses messages past that length"),
          Map.entry("x-max-length-bytes", "the broker drops or refuses messages past that size"));

  static QueueSpec read(JsonNode json, String path) {
    Fields fields = new Fields(json.isTextual() ? Json.object().set("queue", json) : json, path);
    QueueSpec spec =
        new QueueSpec(
            fields.ownName("queue"),
            Flags.read(fields, PASSIVE, DURABLE, EXCLUSIVE, AUTO_DELETE),
            Arguments.read(fields));
    fields.refuseUnknown();
    if (spec.name != null && spec.name.startsWith(INTERNAL_PREFIX)) {
      throw fields.error("queue", spec.name + " is internal to the relay; choose another name");
    }
    if (spec.owned() && spec.flags.is(PASSIVE)) {
      throw fields.error("passive", "needs the name of a queue that exists");
    }
    return spec;
  }

  /** Whether the relay may drain and delete it. */
  public boolean owned() {
    return name == null || name.isEmpty();
  }

  public boolean brokerNamed() {
    return "".equals(name);
  }

  /** Whether one that exists is used as it is, whatever its settings. */
  public boolean takenAsItIs() {
    return flags.is(PASSIVE) || (!flags.describeAnything() && arguments.isEmpty());
  }

  /** Whether both specs declare a queue with the same flags and arguments. */
  public boolean declaresTheSameAs(QueueSpec other) {
    return arguments.equals(other.arguments)
        && Stream.of(DURABLE, EXCLUSIVE, AUTO_DELETE)
            .allMatch(flag -> flags.is(flag) == other.flags.is(flag));
  }

  public boolean stream() {
    return QueueKind.STREAM.value().equals(arguments.table().get(QueueKind.ARGUMENT));
  }

  /** Whether its flags allow a quorum queue or a stream; if not, it is always a classic queue. */
  public boolean mayBeReplicated() {
    return flags.is(DURABLE) && !flags.is(EXCLUSIVE) && !flags.is(AUTO_DELETE) && !brokerNamed();
  }

  /** The ways in which these settings let the broker drop messages. */
  public List<String> warnings() {
    List<String> warnings = new ArrayList<>();
    if (!flags.is(DURABLE)) {
      warnings.add("the queue is not durable: a broker restart drops its messages");
    }
    if (flags.is(EXCLUSIVE)) {
      warnings.add("the queue is exclusive: it goes with its messages when the relay disconnects");
    }
    if (flags.is(AUTO_DELETE)) {
      warnings.add("the queue is auto-delete: it goes with its messages when the relay stops");
    }
    for (Map.Entry<String, String> lossy : LOSSY_ARGUMENTS) {
      if (arguments.table().containsKey(lossy.getKey())) {
        warnings.add("the queue has " + lossy.getKey() + ": " + lossy.getValue());
      }
    }
    return warnings;
  }

  ObjectNode toJson() {
    ObjectNode json = Json.object();
    if (name != null) {
      json.put("queue", name);
    }
    flags.writeTo(json);
    arguments.writeTo(json);
    return json;
  }
}
