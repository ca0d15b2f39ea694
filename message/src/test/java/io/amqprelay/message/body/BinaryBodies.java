package io.amqprelay.message.body;

import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import com.google.protobuf.Descriptors;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.TextFormat;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.qpid.protonj2.buffer.ProtonBufferAllocator;
import org.apache.qpid.protonj2.codec.CodecFactory;
import org.msgpack.core.MessagePack;
import org.msgpack.value.Value;
import org.msgpack.value.ValueFactory;

/** Bodies in the binary formats, as the formats' own libraries write them. */
public final class BinaryBodies {
  /** What protoc writes for an {@code Order} with a list of {@code Payment}s. */
  private static final String SHOP =
      """
      file {
        name: "shop.proto" package: "shop" syntax: "proto3"
        message_type {
          name: "Payment"
          field { name: "card_number" number: 1 type: TYPE_STRING }
          field { name: "cents" number: 2 type: TYPE_INT64 }
        }
        message_type {
          name: "Order"
          field { name: "user" number: 1 type: TYPE_STRING }
          field { name: "payments" number: 2 label: LABEL_REPEATED type_name: ".shop.Payment" }
          field { name: "paid" number: 3 type: TYPE_BOOL }
        }
      }""";

  private BinaryBodies() {}

  public static byte[] shopDescriptors() throws IOException {
    return TextFormat.parse(SHOP, FileDescriptorSet.class).toByteArray();
  }

  /** A {@code shop.Order} from Protobuf's text format. */
  public static byte[] order(String text) throws Exception {
    var file =
        Descriptors.FileDescriptor.buildFrom(
            FileDescriptorSet.parseFrom(shopDescriptors()).getFile(0),
            new Descriptors.FileDescriptor[0]);
    var order = DynamicMessage.newBuilder(file.findMessageTypeByName("Order"));
    TextFormat.merge(text, order);
    return order.build().toByteArray();
  }

  /** Takes strings, whole numbers, lists and maps. */
  public static byte[] msgpack(Object value) throws IOException {
    try (var packer = MessagePack.newDefaultBufferPacker()) {
      packer.packValue(msgpackValue(value));
      return packer.toByteArray();
    }
  }

  private static Value msgpackValue(Object value) {
    if (value instanceof Map<?, ?> map) {
      var members = ValueFactory.newMapBuilder();
      new TreeMap<>(map).forEach((key, item) -> members.put(msgpackValue(key), msgpackValue(item)));
      return members.build();
    } else if (value instanceof List<?> list) {
      return ValueFactory.newArray(list.stream().map(BinaryBodies::msgpackValue).toList());
    }
    return value instanceof Number number
        ? ValueFactory.newInteger(number.longValue())
        : ValueFactory.newString(value.toString());
  }

  /** AMQP 1.0 body sections. */
  public static byte[] amqp10(Object... sections) {
    var encoder = CodecFactory.getDefaultEncoder();
    try (var out = ProtonBufferAllocator.defaultAllocator().allocate()) {
      for (Object section : sections) {
        encoder.writeObject(out, encoder.newEncoderState(), section);
      }
      byte[] bytes = new byte[out.getReadableBytes()];
      out.readBytes(bytes, 0, bytes.length);
      return bytes;
    }
  }
}
