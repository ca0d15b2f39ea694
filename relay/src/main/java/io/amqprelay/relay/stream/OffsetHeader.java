package io.amqprelay.relay.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.rabbitmq.client.AMQP.BasicProperties;
import io.amqprelay.message.path.MessageFields;
import java.nio.ByteBuffer;
import java.util.Map;

/** Reads the offset that a stream gives each delivery in a header. */
final class OffsetHeader {
  static final String NAME = "x-stream-offset";

  private OffsetHeader() {}

  /** Throws a {@link MissingOffsetException} if the delivery has none. */
  static long read(BasicProperties properties) {
    Map<String, Object> headers = properties.getHeaders();
    if (headers != null && headers.get(NAME) instanceof Number offset) {
      return offset.longValue();
    } else if (headers != null
        && headers.get(MessageFields.UNREADABLE_HEADERS) instanceof byte[] table) {
      return find(ByteBuffer.wrap(table));
    }
    throw new MissingOffsetException();
  }

  /** Steps over the entries of a table in which the client could not decode some value. */
  private static long find(ByteBuffer table) {
    while (table.hasRemaining()) {
      byte[] name = new byte[Byte.toUnsignedInt(table.get())];
      table.get(name);
      byte type = table.get();
      if (type == 'l' && NAME.equals(new String(name, UTF_8))) {
        return table.getLong();
      }
      int size =
          switch (type) {
            case 'V' -> 0;
            case 't', 'b', 'B' -> 1;
            case 's', 'u' -> 2;
            case 'I', 'i', 'f' -> 4;
            case 'D' -> 5;
            case 'l', 'L', 'd', 'T' -> 8;
            case 'S', 'x', 'A', 'F' -> table.getInt();
            default -> throw new MissingOffsetException();
          };
      table.position(table.position() + size);
    }
    throw new MissingOffsetException();
  }
}
