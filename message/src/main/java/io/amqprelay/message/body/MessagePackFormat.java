package io.amqprelay.message.body;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import io.amqprelay.message.drop.RemainingPaths;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.json.StrictText;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.DateTimeException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.msgpack.core.MessageBufferPacker;
import org.msgpack.core.MessageFormat;
import org.msgpack.core.MessagePack;
import org.msgpack.core.MessagePackException;
import org.msgpack.core.MessageUnpacker;
import org.msgpack.value.ExtensionValue;
import org.msgpack.value.Value;
import org.msgpack.value.ValueType;

/**
 * MessagePack. Bytes become {@code {"base64": ...}}, a timestamp an ISO instant, any other
 * extension its type with its bytes, and NaN and the infinities strings.
 */
final class MessagePackFormat implements BodyFormat {
  private static final Pattern TYPE =
      Pattern.compile("(?is)\\s*[^;]*[/+.-](msgpack|messagepack)\\s*(;.*)?");
  private static final int MAX_DEPTH = 200;

  static boolean isDeclared(JsonNode properties) {
    String type = properties.path("content_type").asText();
    return (type.contains("ack") || type.contains("ACK")) && TYPE.matcher(type).matches();
  }

  @Override
  public String name() {
    return "msgpack";
  }

  @Override
  public BodyText decode(byte[] content) throws IOException {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    try (MessageUnpacker whole = MessagePack.newDefaultUnpacker(content);
        MessageUnpacker in = MessagePack.newDefaultUnpacker(content);
        JsonGenerator json = Json.MAPPER.createGenerator(text)) {
      // Skipped through first, since the library allocates whatever length a value claims.
      whole.skipValue();
      if (whole.hasNext()) {
        throw new IOException("there is more after the first value");
      }
      copy(in, json, 0);
    } catch (MessagePackException
        | DateTimeException
        | ArithmeticException
        | IllegalArgumentException e) {
      throw new IOException("it is cut short or malformed", e);
    }
    return new BodyText(ContentType.JSON, text.toByteArray());
  }

  private static void copy(MessageUnpacker in, JsonGenerator json, int depth) throws IOException {
    if (depth > MAX_DEPTH) {
      throw new IOException("it has over " + MAX_DEPTH + " levels");
    }
    switch (in.getNextFormat().getValueType()) {
      case MAP -> {
        json.writeStartObject();
        for (int left = in.unpackMapHeader(); left > 0; left--) {
          json.writeFieldName(key(in));
          copy(in, json, depth + 1);
        }
        json.writeEndObject();
      }
      case ARRAY -> {
        json.writeStartArray();
        for (int left = in.unpackArrayHeader(); left > 0; left--) {
          copy(in, json, depth + 1);
        }
        json.writeEndArray();
      }
      default -> json.writeTree(scalar(in));
    }
  }

  /** A key that is a number or the like becomes its text. */
  private static String key(MessageUnpacker in) throws IOException {
    ValueType type = in.getNextFormat().getValueType();
    if (type.isMapType() || type.isArrayType()) {
      throw new IOException("a map's key is a map or a list");
    }
    JsonNode key = type.isBinaryType() ? text(in.unpackValue()) : scalar(in);
    return key.isValueNode() ? key.asText() : key.toString();
  }

  private static JsonNode scalar(MessageUnpacker in) throws IOException {
    JsonNodeFactory nodes = JsonNodeFactory.instance;
    if (in.getNextFormat() == MessageFormat.FLOAT32) {
      return nodes.numberNode(in.unpackFloat());
    }
    Value value = in.unpackValue();
    return switch (value.getValueType()) {
      case BOOLEAN -> nodes.booleanNode(value.asBooleanValue().getBoolean());
      case INTEGER -> nodes.numberNode(value.asIntegerValue().asBigInteger());
      case FLOAT -> nodes.numberNode(value.asFloatValue().toDouble());
      case STRING -> text(value);
      case BINARY -> Json.object().put("base64", value.asRawValue().asByteArray());
      case EXTENSION ->
          value.isTimestampValue()
              ? nodes.textNode(value.asTimestampValue().toInstant().toString())
              : extension(value.asExtensionValue());
      default -> nodes.nullNode();
    };
  }

  private static JsonNode extension(ExtensionValue value) {
    return Json.object().put("extension", value.getType()).put("base64", value.getData());
  }

  /** Old encoders write any bytes as a string. */
  private static JsonNode text(Value raw) {
    return StrictText.textOrBase64(raw.asRawValue().asByteArray());
  }

  @Override
  public byte[] without(RemainingPaths dropped, byte[] content) throws IOException {
    try (MessageUnpacker in = MessagePack.newDefaultUnpacker(content)) {
      ValueType type = in.getNextFormat().getValueType();
      if (!type.isMapType() && !type.isArrayType()) {
        throw new IOException("it is neither a map nor a list");
      }
      return requireNonNullElse(redact(in, dropped, content), content);
    }
  }

  /** Reads one value, and gives its bytes without the dropped values; null if it has none. */
  private static byte @Nullable [] redact(
      MessageUnpacker in, RemainingPaths dropped, byte[] content) throws IOException {
    ValueType type = in.getNextFormat().getValueType();
    boolean isMap = type.isMapType();
    if (dropped.isEmpty() || !(isMap || type.isArrayType())) {
      in.skipValue();
      return null;
    }
    int size = isMap ? in.unpackMapHeader() : in.unpackArrayHeader();
    int kept = size;
    boolean changed = false;
    ByteArrayOutputStream members = new ByteArrayOutputStream();
    for (int i = 0; i < size; i++) {
      int start = (int) in.getTotalReadBytes();
      RemainingPaths inner = isMap ? dropped.inField(key(in)) : dropped.inItem(i);
      int valueStart = (int) in.getTotalReadBytes();
      if (inner == null) {
        in.skipValue();
        changed = true;
        if (isMap) {
          kept--;
        } else {
          members.write(MessagePack.Code.NIL);
        }
        continue;
      }
      byte[] value = redact(in, inner, content);
      members.write(
          content, start, (value == null ? (int) in.getTotalReadBytes() : valueStart) - start);
      if (value != null) {
        members.write(value);
        changed = true;
      }
    }
    if (!changed) {
      return null;
    }
    try (MessageBufferPacker out = MessagePack.newDefaultBufferPacker()) {
      (isMap ? out.packMapHeader(kept) : out.packArrayHeader(kept))
          .writePayload(members.toByteArray());
      return out.toByteArray();
    }
  }
}
