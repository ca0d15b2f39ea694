package io.amqprelay.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The {@code arguments} of a declaration as an AMQP table. Whole numbers stay whole, up to 64 bits,
 * so that the broker finds them equal to those of the queue's owner.
 */
public record Arguments(Map<String, @Nullable Object> table) {
  public static final Arguments NONE = new Arguments(Map.of());

  /** A declaration travels in one frame, and a frame that is too large ends the connection. */
  private static final int MAX_BYTES = 16 * 1024;

  static Arguments read(Fields fields) {
    JsonNode value = fields.value("arguments");
    if (value == null) {
      return NONE;
    }
    if (!value.isObject()) {
      throw fields.error("arguments", "must be a JSON object");
    }
    Arguments arguments = new Arguments(table(value, fields.path("arguments")));
    if (Json.bytes(value).length > MAX_BYTES) {
      throw fields.error("arguments", "are larger than " + MAX_BYTES + " bytes");
    }
    return arguments;
  }

  private static Map<String, @Nullable Object> table(JsonNode object, String path) {
    Map<String, @Nullable Object> table = new TreeMap<>();
    for (Map.Entry<String, JsonNode> entry : object.properties()) {
      String at = path + "." + entry.getKey();
      table.put(Fields.checkName(entry.getKey(), at), value(entry.getValue(), at));
    }
    return Collections.unmodifiableMap(table);
  }

  private static @Nullable Object value(JsonNode value, String path) {
    return switch (value.getNodeType()) {
      case OBJECT -> table(value, path);
      case ARRAY -> list(value, path);
      case NUMBER -> number(value, path);
      case BOOLEAN -> value.booleanValue();
      case STRING -> Fields.checkText(value.textValue(), path);
      default -> null;
    };
  }

  private static List<@Nullable Object> list(JsonNode array, String path) {
    List<@Nullable Object> items = new ArrayList<>();
    array.forEach(item -> items.add(value(item, path + "[" + items.size() + "]")));
    return Collections.unmodifiableList(items);
  }

  private static Number number(JsonNode number, String path) {
    if (number.isIntegralNumber() && number.canConvertToInt()) {
      return number.intValue();
    }
    if (number.isIntegralNumber() && number.canConvertToLong()) {
      return number.longValue();
    }
    if (number.isIntegralNumber() || !Double.isFinite(number.doubleValue())) {
      throw new ConfigException(path, "does not fit AMQP's 64-bit numbers");
    }
    return number.doubleValue();
  }

  public boolean isEmpty() {
    return table.isEmpty();
  }

  void writeTo(ObjectNode json) {
    if (!isEmpty()) {
      json.set("arguments", Json.MAPPER.valueToTree(table));
    }
  }
}
