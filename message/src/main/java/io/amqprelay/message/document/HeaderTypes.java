package io.amqprelay.message.document;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.rabbitmq.client.LongString;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.json.StrictText;
import java.math.BigDecimal;
import java.util.Date;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A document's {@code header_types}: the AMQP type of each header value whose JSON does not imply
 * it. It nests as the headers do, with a list's items under their numbers. {@link HeaderTable}
 * reads it.
 */
public final class HeaderTypes {
  public static final String FIELD = "header_types";

  /** The scale follows it. */
  static final String DECIMAL = "decimal:";

  private HeaderTypes() {}

  /** Empty if the JSON implies every type. */
  static ObjectNode of(@Nullable Map<String, Object> headers) {
    ObjectNode types = Json.object();
    if (headers != null) {
      headers.forEach((name, value) -> put(types, name, typeOf(value, name)));
    }
    return types;
  }

  /**
   * The type that a whole number in this header implies. Most publishers send 32 bits where those
   * suffice, and the broker counts in 64, as in {@code x-stream-offset}.
   */
  static String impliedInteger(long value, String header) {
    return value == (int) value && !header.startsWith("x-") ? "int32" : "int64";
  }

  private static void put(ObjectNode types, String name, @Nullable JsonNode type) {
    if (type != null && !(type.isObject() && type.isEmpty())) {
      types.set(name, type);
    }
  }

  private static @Nullable JsonNode typeOf(@Nullable Object value, String header) {
    if (value instanceof Map<?, ?> table) {
      ObjectNode types = Json.object();
      table.forEach((name, item) -> put(types, String.valueOf(name), typeOf(item, header)));
      return types;
    } else if (value instanceof List<?> list) {
      ObjectNode types = Json.object();
      int index = 0;
      for (Object item : list) {
        put(types, String.valueOf(index++), typeOf(item, header));
      }
      return types;
    }
    String type = scalarType(value, header);
    return type == null ? null : TextNode.valueOf(type);
  }

  private static @Nullable String scalarType(@Nullable Object value, String header) {
    if (value instanceof LongString string) {
      return isUtf8(string.getBytes()) ? null : "string";
    } else if (value instanceof Integer || value instanceof Long) {
      String type = value instanceof Long ? "int64" : "int32";
      return type.equals(impliedInteger(((Number) value).longValue(), header)) ? null : type;
    } else if (value instanceof Double number) {
      return Double.isFinite(number) ? null : "double";
    } else if (value instanceof BigDecimal decimal) {
      return DECIMAL + decimal.scale();
    } else if (value instanceof byte[]) {
      return "bytes";
    } else if (value instanceof Date) {
      return "timestamp";
    } else if (value instanceof Float) {
      return "float";
    } else if (value instanceof Short) {
      return "int16";
    }
    return value instanceof Byte ? "int8" : null;
  }

  private static boolean isUtf8(byte[] bytes) {
    for (byte each : bytes) {
      if (each < 0) {
        return StrictText.decode(bytes, UTF_8) != null;
      }
    }
    return true;
  }

  /** The types of only those values that a {@code drop} has left. */
  static ObjectNode remaining(JsonNode types, JsonNode values) {
    ObjectNode rest = Json.object();
    types.forEachEntry(
        (name, type) -> {
          JsonNode value =
              values.isArray() ? values.path(Integer.parseInt(name)) : values.path(name);
          if (type.isObject()) {
            put(rest, name, remaining(type, value));
          } else if (value.isValueNode() ? !value.isNull() : value.has("base64")) {
            rest.set(name, type);
          }
        });
    return rest;
  }
}
