package io.amqprelay.message.document;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.path.MessageFields;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.math.RoundingMode;
import java.util.Map;

/**
 * Encodes stored headers as the fields of an AMQP table, each with the type that {@link
 * HeaderTypes} names or its JSON implies. The client's own encoder cannot write a timestamp in
 * nanoseconds, nor a table that it could not parse.
 */
final class HeaderTable {
  private static final int NAME_BYTES = 255;

  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
  private final DataOutputStream out = new DataOutputStream(bytes);

  private HeaderTable() {}

  /**
   * The table without its length.
   *
   * @throws IOException if AMQP cannot hold a name, or a value is not of its type
   */
  static byte[] encode(JsonNode headers, JsonNode types) throws IOException {
    HeaderTable table = new HeaderTable();
    for (Map.Entry<String, JsonNode> header : headers.properties()) {
      String name = header.getKey();
      if (!name.equals(MessageFields.UNREADABLE_HEADERS)) {
        table.field(name, header.getValue(), types.path(name), name);
      } else if (!header.getValue().isNull()) {
        table.out.write(content(header.getValue()));
      }
    }
    return table.bytes.toByteArray();
  }

  private void field(String name, JsonNode value, JsonNode type, String header) throws IOException {
    byte[] encoded = name.getBytes(UTF_8);
    if (encoded.length > NAME_BYTES) {
      throw new IOException("a header's name has over " + NAME_BYTES + " bytes");
    }
    out.writeByte(encoded.length);
    out.write(encoded);
    value(value, type, header);
  }

  private void value(JsonNode value, JsonNode type, String header) throws IOException {
    if (type.isTextual()) {
      scalar(value, type.textValue());
    } else if (value.isObject()) {
      HeaderTable table = new HeaderTable();
      for (Map.Entry<String, JsonNode> field : value.properties()) {
        table.field(field.getKey(), field.getValue(), type.path(field.getKey()), header);
      }
      sized('F', table.bytes.toByteArray());
    } else if (value.isArray()) {
      HeaderTable list = new HeaderTable();
      for (int i = 0; i < value.size(); i++) {
        list.value(value.get(i), type.path(String.valueOf(i)), header);
      }
      sized('A', list.bytes.toByteArray());
    } else if (value.isNull()) {
      out.writeByte('V');
    } else if (value.isBoolean()) {
      tagged('t').writeBoolean(value.booleanValue());
    } else if (value.isIntegralNumber()) {
      scalar(value, HeaderTypes.impliedInteger(value.longValue(), header));
    } else {
      scalar(value, value.isNumber() ? "double" : "string");
    }
  }

  private void scalar(JsonNode value, String type) throws IOException {
    // Numbers are parsed from their text, which fails on one that does not fit.
    String text = value.asText();
    try {
      switch (type) {
        case "string" -> sized('S', content(value));
        case "bytes" -> sized('x', content(value));
        case "int8" -> tagged('b').writeByte(Byte.parseByte(text));
        case "int16" -> tagged('s').writeShort(Short.parseShort(text));
        case "int32" -> tagged('I').writeInt(Integer.parseInt(text));
        case "int64" -> tagged('l').writeLong(Long.parseLong(text));
        case "timestamp" -> tagged('T').writeLong(Long.parseLong(text));
        case "float" -> tagged('f').writeFloat(Float.parseFloat(text));
        case "double" -> tagged('d').writeDouble(Double.parseDouble(text));
        default -> decimal(value, type);
      }
    } catch (NumberFormatException | ArithmeticException e) {
      throw new IOException("a header's value is no " + type, e);
    }
  }

  private void decimal(JsonNode value, String type) throws IOException {
    if (!type.startsWith(HeaderTypes.DECIMAL) || !value.isNumber()) {
      throw new IOException("a header's value is no " + type);
    }
    int scale =
        Byte.toUnsignedInt((byte) Integer.parseInt(type.substring(HeaderTypes.DECIMAL.length())));
    tagged('D').writeByte(scale);
    out.writeInt(
        value
            .decimalValue()
            .setScale(scale, RoundingMode.HALF_EVEN)
            .unscaledValue()
            .intValueExact());
  }

  private static byte[] content(JsonNode value) throws IOException {
    byte[] bytes =
        value.isTextual() ? value.textValue().getBytes(UTF_8) : value.path("base64").binaryValue();
    if (bytes == null) {
      throw new IOException("a header's value is neither text nor base64");
    }
    return bytes;
  }

  private DataOutputStream tagged(char tag) throws IOException {
    out.writeByte(tag);
    return out;
  }

  private void sized(char tag, byte[] content) throws IOException {
    tagged(tag).writeInt(content.length);
    out.write(content);
  }
}
