package io.amqprelay.config;

import static io.amqprelay.config.Flags.Flag.AUTO_DELETE;
import static io.amqprelay.config.Flags.Flag.DURABLE;
import static io.amqprelay.config.Flags.Flag.INTERNAL;
import static io.amqprelay.config.Flags.Flag.PASSIVE;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The arguments of {@code exchange.declare}. */
public record ExchangeSpec(
    String name, @Nullable String givenType, Flags flags, Arguments arguments) {
  public static final String CONSISTENT_HASH = "x-consistent-hash";

  private static final List<String> TYPES = List.of("topic", "direct", "fanout", "headers");

  static ExchangeSpec read(JsonNode json, String path) {
    Fields fields = new Fields(json.isTextual() ? Json.object().set("exchange", json) : json, path);
    String name = fields.ownName("exchange");
    String type = fields.name("type");
    Flags flags = Flags.read(fields, PASSIVE, DURABLE, AUTO_DELETE, INTERNAL);
    Arguments arguments = Arguments.read(fields);
    fields.refuseUnknown();
    if (name == null || name.isEmpty()) {
      throw fields.error("exchange", "is missing; give the exchange's name");
    }
    if (type != null && !TYPES.contains(type) && !type.startsWith("x-")) {
      throw fields.error("type", "must be " + String.join(", ", TYPES) + " or a plugin's x- type");
    }
    return new ExchangeSpec(name, type, flags, arguments);
  }

  public String type() {
    return Objects.requireNonNullElse(givenType, "topic");
  }

  /** Whether one that exists is used as it is, whatever its settings. */
  public boolean takenAsItIs() {
    return flags.is(PASSIVE)
        || (givenType == null && !flags.describeAnything() && arguments.isEmpty());
  }

  /** Whether both specs declare an exchange with the same type, flags and arguments. */
  boolean declaresTheSameAs(ExchangeSpec other) {
    return type().equals(other.type())
        && arguments.equals(other.arguments)
        && Stream.of(DURABLE, AUTO_DELETE, INTERNAL)
            .allMatch(flag -> flags.is(flag) == other.flags.is(flag));
  }

  ObjectNode toJson() {
    ObjectNode json = Json.object().put("exchange", name);
    if (givenType != null) {
      json.put("type", givenType);
    }
    flags.writeTo(json);
    arguments.writeTo(json);
    return json;
  }
}
