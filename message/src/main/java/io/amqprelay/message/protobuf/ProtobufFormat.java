package io.amqprelay.message.protobuf;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.WireFormat;
import com.google.protobuf.util.JsonFormat;
import io.amqprelay.message.body.BodyFormat;
import io.amqprelay.message.body.BodyText;
import io.amqprelay.message.body.ContentType;
import io.amqprelay.message.drop.RemainingPaths;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/**
 * Messages of one Protobuf type, as Protobuf's own JSON with the schema's field names. It differs
 * in two ways, so that conditions work: a field with its default value is there, and a 64-bit
 * integer is a number and not a string.
 */
record ProtobufFormat(DescriptorSet descriptors, Descriptor type) implements BodyFormat {
  private static final String WELL_KNOWN = "google.protobuf.";
  private static final int MAX_DEPTH = 100;

  @Override
  public String name() {
    return "protobuf";
  }

  @Override
  public BodyText decode(byte[] content) throws IOException {
    JsonNode json = Json.read(print(parse(content), printer().preservingProtoFieldNames()));
    return new BodyText(ContentType.JSON, Json.bytes(withNumbers(json, type)));
  }

  private JsonFormat.Printer printer() {
    return JsonFormat.printer()
        .usingTypeRegistry(descriptors.types())
        .alwaysPrintFieldsWithNoPresence()
        .omittingInsignificantWhitespace();
  }

  private DynamicMessage parse(byte[] content) throws IOException {
    try {
      if (countValues(CodedInputStream.newInstance(content), type, 0) > MAX_VALUES) {
        throw new IOException("it has over " + MAX_VALUES + " values");
      }
      return DynamicMessage.newBuilder(type).mergeFrom(content).buildPartial();
    } catch (InvalidProtocolBufferException e) {
      throw new IOException("it is no " + type.getFullName(), e);
    }
  }

  /** Counted before they are built. A nested message counts for each field that its JSON has. */
  private static long countValues(CodedInputStream in, Descriptor type, int depth)
      throws IOException {
    long values = type.getFields().size() / 4;
    for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
      FieldDescriptor field = type.findFieldByNumber(WireFormat.getTagFieldNumber(tag));
      boolean sized = WireFormat.getTagWireType(tag) == WireFormat.WIRETYPE_LENGTH_DELIMITED;
      values++;
      if (sized
          && field != null
          && field.getType() == FieldDescriptor.Type.MESSAGE
          && depth < MAX_DEPTH) {
        int outer = in.pushLimit(in.readRawVarint32());
        values += countValues(in, field.getMessageType(), depth + 1);
        in.popLimit(outer);
      } else if (sized && field != null && field.isPackable()) {
        values += in.readBytes().size() / 4;
      } else {
        in.skipField(tag);
      }
    }
    return values;
  }

  private static byte[] print(DynamicMessage message, JsonFormat.Printer printer)
      throws IOException {
    try {
      return printer.print(message).getBytes(UTF_8);
    } catch (InvalidProtocolBufferException | RuntimeException e) {
      throw new IOException(
          "it has a value that JSON cannot hold, or an Any of a type that the descriptors lack", e);
    }
  }

  private JsonNode withNumbers(JsonNode json, Descriptor message) {
    String name = message.getFullName();
    if (name.equals(WELL_KNOWN + "Int64Value") || name.equals(WELL_KNOWN + "UInt64Value")) {
      return number(json);
    } else if (name.equals(WELL_KNOWN + "Any")) {
      Descriptor packed = descriptors.find(json.path("@type").asText());
      return packed == null || packed.getFullName().startsWith(WELL_KNOWN)
          ? json
          : withNumbers(json, packed);
    } else if (!name.startsWith(WELL_KNOWN) && json instanceof ObjectNode object) {
      for (Map.Entry<String, JsonNode> member : object.properties()) {
        FieldDescriptor field = message.findFieldByName(member.getKey());
        if (field != null) {
          member.setValue(fieldWithNumbers(member.getValue(), field));
        }
      }
    }
    return json;
  }

  private JsonNode fieldWithNumbers(JsonNode json, FieldDescriptor field) {
    if (field.isMapField()) {
      FieldDescriptor value = field.getMessageType().findFieldByName("value");
      json.properties().forEach(entry -> entry.setValue(valueWithNumbers(entry.getValue(), value)));
      return json;
    }
    return field.isRepeated()
        ? Json.array()
            .addAll(json.valueStream().map(item -> valueWithNumbers(item, field)).toList())
        : valueWithNumbers(json, field);
  }

  private JsonNode valueWithNumbers(JsonNode json, FieldDescriptor field) {
    return switch (field.getJavaType()) {
      case LONG -> number(json);
      case MESSAGE -> withNumbers(json, field.getMessageType());
      default -> json;
    };
  }

  private static JsonNode number(JsonNode digits) {
    return JsonNodeFactory.instance.numberNode(new BigInteger(digits.asText()));
  }

  /** A path may spell a field as the schema does, or in the camel case of Protobuf's JSON. */
  @Override
  public byte[] without(RemainingPaths dropped, byte[] content) throws IOException {
    DynamicMessage whole = parse(content);
    DynamicMessage rest = whole;
    if (fromJson(print(whole, printer())).getSerializedSize() != whole.getSerializedSize()) {
      throw new IOException(
          "it has fields that "
              + type.getFullName()
              + " lacks in the descriptors, and any of them may be one to drop");
    }
    boolean changed = false;
    for (JsonFormat.Printer printer : List.of(printer().preservingProtoFieldNames(), printer())) {
      byte[] json = print(rest, printer);
      byte[] left = dropped.removeFrom(json);
      if (!Arrays.equals(left, json)) {
        rest = fromJson(Json.bytes(withoutNewNulls(Json.read(left), Json.read(json))));
        changed = true;
      }
    }
    return changed ? rest.toByteArray() : content;
  }

  /**
   * A dropped item has become null, which a repeated field cannot hold. It gets its type's default
   * value, so that the other items keep their places.
   */
  private static JsonNode withoutNewNulls(JsonNode left, JsonNode whole) {
    left.forEachEntry((name, value) -> withoutNewNulls(value, whole.path(name)));
    if (left instanceof ArrayNode list) {
      for (int i = 0; i < list.size(); i++) {
        if (withoutNewNulls(list.get(i), whole.path(i)).isNull()) {
          list.set(i, defaultLike(whole.path(i)));
        }
      }
    }
    return left;
  }

  /** Protobuf's JSON has a 64-bit integer as text, and an enum's value by its name. */
  private static JsonNode defaultLike(JsonNode item) {
    JsonNodeFactory nodes = JsonNodeFactory.instance;
    return switch (item.getNodeType()) {
      case OBJECT -> nodes.objectNode();
      case ARRAY -> nodes.arrayNode();
      case BOOLEAN -> nodes.booleanNode(false);
      case NUMBER -> nodes.numberNode(0);
      case STRING -> nodes.textNode(item.asText().matches("-?[0-9]+") ? "0" : "");
      default -> item;
    };
  }

  private DynamicMessage fromJson(byte[] json) throws IOException {
    DynamicMessage.Builder message = DynamicMessage.newBuilder(type);
    try {
      JsonFormat.parser()
          .usingTypeRegistry(descriptors.types())
          .merge(new String(json, UTF_8), message);
    } catch (InvalidProtocolBufferException e) {
      throw new IOException("what is left of it is no " + type.getFullName(), e);
    }
    return message.buildPartial();
  }
}
